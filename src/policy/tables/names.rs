//! The words that names are made of. A list of words is one text, with spaces between them.

use super::Examples;
use Weight::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    #[default]
    None,
    /// A secret only if the value looks generated: `primary_key`, `auth`, `salt`.
    Hint,
    /// A secret, or the name of one: `secret`, `credentials`.
    SecretOrName,
    /// A secret, or words that pick an entry: `secret_key`, `app_key`.
    SecretOrEntry,
    /// Something beside it says secret, as `sensitive = true` does.
    Flagged,
    /// A secret, unless the value is a limit or a permission: `token`, `api_key`.
    Token,
    /// A secret, whatever it looks like.
    Password,
}

impl Weight {
    pub fn says_secret(self) -> bool {
        self >= Self::SecretOrName
    }

    pub fn leaves_no_doubt(self) -> bool {
        self >= Self::Flagged
    }
}

pub fn has_word(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

pub struct Ending {
    pub weight: Weight,
    /// The words that must come just before it. Empty for any.
    pub after: &'static str,
    pub last: &'static str,
    #[cfg_attr(not(test), expect(dead_code))]
    pub examples: Examples,
}

const fn ending(
    weight: Weight,
    after: &'static str,
    last: &'static str,
    examples: Examples,
) -> Ending {
    Ending {
        weight,
        after,
        last,
        examples,
    }
}

const ACCOUNTS: &str =
    "admin auth bind db key ldap mail master mysql pg redis require root smtp sql ssh store user";

/// How a name ends. The first row that matches counts.
#[rustfmt::skip]
pub const SECRET_NAMES: &[Ending] = &[
    ending(Token, "api hmac licence license preshared private", "key keys", ["apiKey", "api_key_id"]),
    ending(SecretOrEntry, "access account app auth client secret shared", "key keys", ["secretKey", "secretKeyRef"]),
    ending(SecretOrName, "encryption master signing", "key keys", ["master-key", "master"]),
    ending(None, "cache cmk condition crypto dedup foreign hash host idempotency kms label lock object partition \
        project publishable range resource row s site sort state tag topology", "key keys", ["s3_key", "primary_key"]),
    ending(Token, "api app application client consumer cookie hmac jwt radius session shared signing webhook", "secret", ["client_secret", "api_key_secret"]),
    ending(None, "ca cert pull tls", "secret", ["imagePullSecret", "secret"]),
    ending(Token, "secret", "content data plaintext string text value", ["secret_string", "secret_name"]),
    // These guard against a lost update, or are published in DNS.
    ending(None, "challenge change continuation creation dkim idempotency lock next ownership page sync update \
        validation verification version", "token tokens", ["dkim_tokens", "refresh_token"]),
    ending(None, "http", "tokens", ["http_tokens", "http_token"]),
    ending(None, "fastcgi first proxy second", "pass", ["proxy_pass", "smtp_pass"]),
    ending(None, "old", "pwd", ["OLD_PWD", "DB_PWD"]),
    ending(None, "application", "credentials", ["GOOGLE_APPLICATION_CREDENTIALS", "credentials"]),
    ending(Token, "conn connection", "str string", ["connectionString", "connection_name"]),
    ending(Password, "pass recovery secret seed", "phrase", ["seed-phrase", "search_phrase"]),
    ending(Password, "tf", "encryption", ["TF_ENCRYPTION", "disk_encryption"]),
    ending(Hint, "auth", "config", ["auth_config", "config"]),
    ending(Hint, "secret", "id", ["secret_id", "key_id"]),
    ending(Hint, "key", "material", ["keyMaterial", "material"]),
    ending(Hint, "activation auth authorization recovery registration", "code", ["activationCode", "status_code"]),
    ending(Hint, "callback hook presigned sas signed webhook", "uri url", ["webhook-url", "token_url"]),
    ending(Password, "", "masterauth pass passcode psw pswd pw pwd", ["CREDS_PSW", "bypass"]),
    ending(Token, "", "accesskey accountkey apikey connectionstring cred plaintext privatekey secretkey token", ["plaintext_value", "token_ttl"]),
    ending(SecretOrName, "", "cookie credential credentials creds psk secret tokens", ["DB_SECRET", "secret_arn"]),
    ending(Hint, "", "auth authorization bearer community dsn hmac jwt key keys keytab kubeconfig otp pat \
        pepper pfx salt sas secrets totp webhook", ["githubPat", "path"]),
];

/// The end of a word that is run together with the one before it.
#[rustfmt::skip]
pub const RUN_TOGETHER: &[Ending] = &[
    ending(Password, "", "passphrase passwd password passwords", ["PGPASSWORD", "password_length"]),
    ending(Password, ACCOUNTS, "pass pw pwd", ["bindpass", "compass"]),
    ending(Token, "", "apikey clientsecret token", ["authtoken", "tokenizer"]),
    ending(SecretOrName, "", "secret", ["appsecret", "secretary"]),
    ending(Hint, "", "key pass pwd", ["deploykey", "keyboard"]),
];

/// Last words that say how a value is written or where it is used, not what it is.
pub const QUALIFIERS: &str = "b base blob content contents current data dev development hash hex json live new old \
    openssh pem pkcs plain plaintext prd previous primary prod production qa raw sandbox secondary staging stg \
    string test text uat value wo";

/// Last words of the attributes that hold a whole document.
pub const WRAPPINGS: &str = "content data json string text value";

/// First words that often make a name a switch or a limit.
pub const SWITCHES: &str = "allow automount create disable enable existing generate has is manage max min num \
    public require rotate skip use";

/// Last words that say name or setting.
pub const NAMING: &str = "account addr address algorithm arn audience branch bucket chart checksum cidr class \
    cluster commit context country database dbname digest dir domain domains driver email engine env environment etag \
    family file filename fingerprint format fqdn group handler host hostname hosts image ip issuer kind label level \
    locale location method mode name names namespace org organization override owner policy port prefix project \
    protocol provider queue realm region registry release repo repository revision role runtime schema scheme scope \
    selector server service sha sha1 sha256 size sku sslmode stage status strategy suffix table tag team tier \
    timezone topic type user username version vhost warehouse zone";

/// Last words that say something about a secret, and whose value may hold one.
pub const DESCRIBING: &str = "db description endpoint md path ref thumbprint uri url";

/// Last words that say where something is, or what it is for.
pub const LOCATING: &str = "comment description endpoint path uri url";

/// Last words of a secret-like name whose members are all secrets.
pub const PLURALS: &str = "keys passphrases passwords tokens";

/// Last words under which a number is an amount.
pub const AMOUNT_WORDS: &str = "age bytes capacity concurrency connections count cpu days gid group interval length limit \
    max memory min ms period port ports replicas reservation retries seconds size storage threads timeout ttl uid \
    user workers";

pub const ID_WORDS: &str = "account accountid clientid correlation guid id identifier ids request requestid subscription \
    subscriptions tenant tenantid tenants trace uid uuid";

/// An id under a name with one of these may be a credential.
pub const UNLOCKING_WORDS: &str = "api external secret session token";

/// Attribute names so common that they do not identify a value.
pub const GENERIC: &str = "content data id input key name output result value values";

/// Entries that say that the `value` beside them is secret.
#[rustfmt::skip]
pub const SECRET_FLAGS: &[(&str, &str, Examples)] = &[
    ("masked secret secure secured sensitive", "true", ["is_secret = true", "sensitive = false"]),
    ("type", "secret secret_text sensitive", ["type = \"SECRET\"", "type = \"SECRETS_MANAGER\""]),
];

/// Last words of the name of a file that holds secrets, as in `prod-secrets.dec.yaml`.
pub const SECRET_FILES: &str = "credentials creds password passwords secret secrets token tokens";

/// Top keys of the documents that only speak of secrets: a Kubernetes object, and an IAM policy.
pub const DESCRIBING_DOCUMENTS: &str = "apiVersion Statement";

/// Words in a resource's type which say that its `value` is a secret.
pub const SECRET_TYPES: &str = "credential password secret token";
