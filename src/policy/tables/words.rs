//! Words that say too little to be masked wherever they stand.

use super::names::has_word;

const SWITCHES: &str = "true false yes no on off null none nil";

const TERRAFORMS: &str = "accepted action actions add added after all already and any applied apply approve are \
    attribute attributes backend been before block blocks bool can cancelled change changed changes complete \
    configuration create created creating creation data default delete deleted deposed described destroy destroyed \
    destroying destruction differences disabled drift dynamic elapsed element elements enabled enter eot ephemeral \
    error exactly execution exec executing expired failed failure following for forces found from generate guarantee \
    has have hidden import imported indicated infrastructure input invalid jsonencode known line list local lock main \
    map matches missing modifications modifying module moved must needed not note now number object objects only \
    opentofu option optional out output outputs passed perform plan planning provider providers provisioner \
    provisioning read reading refresh refreshing remote replace replaced replacement required resource resources \
    run save saved selected sensitive set state still string success symbols tainted take terraform test the these \
    this to tofu tolist tomap toset type unchanged unknown update updated use used user value values var variable \
    variables version want warning was will with workspace you your in-place local-exec remote-exec be no";

/// The accounts that every system has, and what local databases and brokers have for a password.
const STOCK: &str = "admin airflow docker elastic example grafana guest keycloak mariadb minio mongo mongodb mysql \
    oracle password postgres postgresql rabbitmq redis root secret vagrant";

/// The values of settings that have only a few: log levels, policies, protocols and the like.
const WELL_KNOWN: &str = "trace debug info notice warn warning error fatal critical always never ifnotpresent \
    onfailure utc gmt tcp udp http https grpc tls enabled disabled active available default latest auto disable \
    prefer require verify-ca verify-full dev development test staging prod production json text awslogs bridge \
    awsvpc fargate clusterip nodeport loadbalancer recreate rollingupdate readwriteonce readwritemany opaque \
    config configmap deployment service service_account linux windows amd64 arm64 x86_64 allow deny";

/// What a secret-like key holds where it describes a secret: a type, a unit, or a stage of Windows' set-up.
const ABOUT_A_SECRET: &str = "string number bool dynamic required optional seconds minutes hours days enabled \
    disabled redacted on_create oobesystem specialize";

/// One of these among plain words asks for the real secret to be put there, or says that it is elsewhere.
const STAND_INS: &str = "change changed changeit changeme console default dummy enter example fake fixme here initial \
    insert manually overridden placeholder placeholders populate real replace replaced replaceme sample terraform \
    tbd todo unset your";

const PERMISSIONS: &str = "read write read-all write-all";

/// What follows the name of a flag in a sentence about it.
const PROSE: &str =
    "a an argument as but by flag if in instead is it may of on or parameter requires should when";

/// Programs that scripts commonly run.
const PROGRAMS: &str = "ansible aws az bash bundle createdb curl docker dropdb echo exec export gcloud gh git go helm \
    java kubectl make mysql node npm npx psql python python3 sh sudo systemctl terraform vault yarn";

/// How a public key starts: SSH's, and OpenPGP's in base64.
pub const PUBLIC_KEY_STARTS: &[&str] = &[
    "ssh-rsa ",
    "ssh-rsa-cert-",
    "ssh-ed25519 ",
    "ssh-ed25519-cert-",
    "ssh-ed448 ",
    "ssh-dss ",
    "sk-ssh-ed25519@",
    "sk-ecdsa-sha2-",
    "ecdsa-sha2-",
    "mQENB",
    "mQGNB",
    "mQINB",
    "xsBNB",
    "xsFNB",
];

/// The words that come before the credential in an `Authorization` header.
pub const AUTHORIZATION_SCHEMES: &str = "apikey basic bearer geniekey negotiate splunk ssws token";

pub fn has_in_any_case(list: &str, text: &str) -> bool {
    text.len() <= 20
        && list
            .split_ascii_whitespace()
            .any(|word| word.eq_ignore_ascii_case(text))
}

/// A boolean or a spelling of nothing.
pub fn is_switch_word(text: &str) -> bool {
    has_in_any_case(SWITCHES, text)
}

/// Common words are written in lower case or capitalised, so `DESTROY` is not one.
fn has_as_written(list: &str, word: &str) -> bool {
    let is_as_written =
        matches!(word, "OpenTofu" | "EOT") || !word.bytes().skip(1).any(|b| b.is_ascii_uppercase());
    is_as_written && has_in_any_case(list, word)
}

pub fn is_terraform_word(text: &str) -> bool {
    text.len() <= 20
        && text
            .trim_matches(['(', ')'])
            .split(' ')
            .all(|word| has_as_written(TERRAFORMS, word))
}

pub fn is_stock_word(text: &str) -> bool {
    has_as_written(STOCK, text)
}

pub fn is_well_known_word(text: &str) -> bool {
    has_in_any_case(WELL_KNOWN, text)
}

pub fn is_about_a_secret(text: &str) -> bool {
    has_in_any_case(ABOUT_A_SECRET, text)
}

pub fn is_stand_in_word(word: &str) -> bool {
    has_word(STAND_INS, word)
}

pub fn is_permission(text: &str) -> bool {
    has_word(PERMISSIONS, text)
}

pub fn is_prose_word(text: &str) -> bool {
    let word = text.trim_end_matches(['.', ',']);
    is_terraform_word(word) || has_word(PROSE, word)
}

pub fn is_program_name(word: &str) -> bool {
    has_word(PROGRAMS, word)
}
