//! The shapes of values that are no credentials, as regular expressions that ignore white space.

use super::Examples;
use super::names::AMOUNT_WORDS;

pub struct ValuePattern {
    /// The last words of the keys under which it counts. Empty for any key.
    pub under: &'static str,
    pub pattern: &'static str,
    #[cfg_attr(not(test), expect(dead_code))]
    pub examples: Examples,
}

const fn shape(pattern: &'static str, examples: Examples) -> ValuePattern {
    under("", pattern, examples)
}

const fn under(under: &'static str, pattern: &'static str, examples: Examples) -> ValuePattern {
    ValuePattern {
        under,
        pattern,
        examples,
    }
}

/// `HOST` in a pattern. Only well-known endings count, since a passphrase can have dots in it.
pub const HOST: &str = r"(localhost | ([a-z0-9*_-]+\.)+(com|net|org|io|dev|app|cloud|ai|co|gov|edu|info|biz|internal
    |local|localdomain|lan|corp|svc|consul|example|test|us|uk|de|fr|nl|eu|ca|au|jp|cn|ch|se|br|in)\.? | \d{1,3}(\.\d{1,3}){3})
    (:\d{1,5})?";
/// The domains below which a cloud makes up the labels. Those are ids, and unlock nothing.
#[rustfmt::skip]
pub const CLOUD_DOMAINS: &[&str] = &[
    ".amazonaws.com", ".amazonaws.com.cn", ".azmk8s.io", ".azure.com", ".azure.net", ".azurecr.io", ".azurefd.net",
    ".azurewebsites.net", ".cloudfront.net", ".googleapis.com", ".googleusercontent.com", ".gserviceaccount.com",
    ".windows.net", ".internal", ".local",
];
/// `VERSION` in a pattern.
pub const VERSION: &str = r"v?\d{1,4}(\.\d{1,4}){1,3}([-+][a-z]{1,12}[.-]?\d{0,3}(\.\d{1,3})?|-\d{1,3}|[-+][0-9a-f]{7,8}){0,3}";

#[rustfmt::skip]
pub const HARMLESS_PATTERNS: &[ValuePattern] = &[
    // Amounts
    shape(r"\d{1,5}(\.\d{1,2})?(ms|[smhd%]|[KMGT]i?B?|[kmgt]b?) | (\d{1,3}[hms]){2,3}", ["512Mi", "4815qz"]),
    under(AMOUNT_WORDS, r"\d{1,6}", ["86400", "4815162"]),
    // The options of a Java virtual machine
    shape(r"-X[a-z]{2}\d{1,6}[kmgKMG] | -XX:[+-]?[A-Z][A-Za-z1]{2,40}(=[\d.]{1,6}[kmgKMG]?)?", ["-XX:+UseG1GC", "-X{a20}"]),
    // Versions
    shape(r"VERSION | ([a-z0-9.]+/)?v\d{1,2}((alpha|beta)\d)?", ["2.14.0-rc.1", "1.{a12}"]),
    under("commit revision sha tag version", r"([a-z]{1,12}-)?([0-9a-f]{7,8}|[0-9a-f]{40}|\d{1,4})", ["main-{h7}", "{h32}"]),
    // Times
    shape(r"(19|20)\d\d-[01]\d-[0-3]\d([T\x20][\d:.]{5,18}(Z|[+-][\d:]{2,5})?)? | [012]\d:[0-5]\d(:[0-5]\d)?", ["2026-03-01T10:00:00Z", "4815-16-23"]),
    shape(r"([\d*?,/-]{1,12}\x20){4,5}[\d*?,/-]{0,11}[*?] | (Africa|America|Asia|Australia|Etc|Europe|Pacific)(/[A-Z][A-Za-z_]+)+", ["Europe/Berlin", "Europe/{d6}"]),
    // Cloud ids
    shape(r"arn:aws[a-z-]*:[\w-]*:[\w*-]*:[\w*]*:\S+", ["arn:aws:iam::{d12}:role/shop", "arn:{a20}"]),
    shape(r"(acl|ami|cgw|dopt|eipalloc|eni|fs|fsap|i|igw|lt|nat|pcx|pl|rtb|sg|sgr|snap|subnet|tgw|vgw|vol|vpc|vpce|vpn)-[0-9a-f]{8,17}", ["sg-{h8}", "key-{h8}"]),
    shape(r"[a-z]{1,12}(-[a-z]{2,12})?-0[0-9a-f]{16} | (AROA|AIDA|AGPA|AIPA|ANPA)[A-Z0-9]{16,17}", ["tgw-attach-0{h16}", "AKIA{c16}"]),
    shape(r"[a-z]{2}(-gov)?-[a-z]{4,9}-\d_[A-Za-z0-9]{9}", ["eu-west-1_{a9}", "eu-west-1_{a12}"]),
    shape(r"/subscriptions/[0-9a-fA-F-]{36}(/[\w./()-]*)? | (projects|organizations|folders)/[a-z0-9-]+(/[\w.@-]+)*", ["projects/shop/topics/a", "shop/{a20}"]),
    // Regions, zones and sizes of machines
    shape(r"[a-z]{2,12}(-gov|-iso[a-z]?)?-(north|south|east|west|central)+-?\d{1,2}(-?[a-z])?", ["us-central1-a", "wild-west-1884"]),
    shape(r"(north|south|east|west|central)+(us|europe|asia|india)\d? | (australia|brazil|canada|france|germany|japan|korea|sweden|uk)(north|south|east|west|central)+", ["westeurope", "westwind"]),
    shape(r"(Standard|Basic|Premium)_[A-Z]{1,3}\d{0,3}[a-z]{0,5}(_v\d)? | (db\.|cache\.)?[a-z]{1,3}\d[a-z]{0,4}\.(nano|micro|small|medium|\d{0,2}x?large)
        | [a-z]\d[a-z]?-(standard|highmem|highcpu)-\d{1,3}", ["Standard_D2s_v3", "Standard_{d9}"]),
    // Hosts, ranges and addresses
    shape(r"HOST | \d{1,3}(\.\d{1,3}){3}/\d{1,2} | ([0-9a-f]{0,4}:){2,7}[0-9a-f]{0,4}/\d{1,3}", ["db.shop.internal:5432", "quiet.walnut.lantern"]),
    shape(r"[a-z][a-z0-9+:]*://(HOST | [a-z][a-z0-9.-]*(:\d{1,5})?)/?", ["redis://cache:6379", "https://chat.example/{a20}"]),
    shape(r"(mailto:|serviceAccount:)?[a-z0-9][a-z0-9._+-]*@([a-z0-9-]+\.)+[a-z]{2,10}", ["ops@shop.example", "ops:marigold@shop.example"]),
    // Images
    shape(r"HOST(/[a-z0-9._-]+)+(:[\w.-]{1,64})?@sha256:[0-9a-f]{64} | sha256:[0-9a-f]{64}", ["ghcr.io/a/b@sha256:{h64}", "{h64}"]),
    shape(r"(HOST/)?([a-z0-9._-]+/)*[a-z][a-z0-9._-]*:(VERSION|latest) | HOST(/[a-z0-9._-]+)+:([a-z]+-)?([0-9a-f]{7,40}|v?\d{1,4})", ["shop:1.5.0", "shop:marigold"]),
    under("image images repository", r"(HOST/)?([a-z0-9._-]+/)*[a-z][a-z0-9._-]{0,40}(:[\w.-]{1,64})?(@sha256:[0-9a-f]{64})?", ["shop:{h7}", "ann:pw@host"]),
];

/// Shapes that are harmless only under a key that names an id, since many API keys are UUIDs.
#[rustfmt::skip]
pub const ID_PATTERNS: &[ValuePattern] = &[
    shape(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", ["{h8}-{h4}-{h4}-{h4}-{h12}", "{h32}"]),
    shape(r"\d{12}", ["{d12}", "{d13}"]),
];

/// Values that say where a secret is, or leave a place for one.
#[rustfmt::skip]
pub const REFERENCE_PATTERNS: &[ValuePattern] = &[
    // A shell's variables, and those of services
    shape(r#"\$[$.]*[A-Za-z_][\w.:/$\[\]()'"-]* | \$[\d@*] | %[A-Za-z_]\w*%"#, ["$dbPassword", "$9xK#{a4}"]),
    shape(r"(\$*\$[({\[] | ` | \#\{ | \{\{ | <%) .* | .*\$\{.*\}.* | <[A-Za-z_\x20-]+\d{0,2}>", ["$(cat /run/token", "a$b{c"]),
    // Code
    shape(r"\(?(ConvertTo|Get|Read)-[A-Z].* | (os\.environ|os\.getenv|process\.env|System\.getenv|ENV)[./(\[].* | !(Ref|Sub|GetAtt)\b.*", ["os.environ/TOKEN", "os-marigold"]),
    // The start of a call or a subscript, and an attribute or a variable of CI that is named for a secret
    shape(r"([a-z_]{2,}\.)*([a-z_]{3,}([A-Z][a-z]{2,})*|[A-Z_]{3,})[(\[][{\[]?[a-z_.]*", ["json.dumps(", "mari(g0ld"]),
    shape(r"([a-z_]{2,}\.)+[a-z_]*(key|password|secret|token)", ["login.token", "quiet.walnut.lantern"]),
    shape(r"[A-Z]+(_[A-Z]+\d?)*_(KEY|PASSWORD|SECRET|TOKEN)", ["STAGE_CLUSTER_TOKEN", "{c20}_TOKEN"]),
    // A range of versions, as a lock file has it for a package such as `csrftoken`
    shape(r"(([\^~]|[<>]=?)\x20?\d{1,3}(\.[\dx*]{1,3}){0,2}(-[a-z]+[.\d]*)?[\x20|]*)+", ["^3.0.0 || ^4.0.0", "^{d6}"]),
    shape(r"(arn: | projects/ | vault: | ref\+ | op:// | file: | env: | secretref: | keybase: | @Microsoft\.KeyVault\().*", ["vault:kv/shop#key", "vault-marigold"]),
    shape(r"\((sensitive | known\x20after | write-only | ephemeral).*", ["(known after apply)", "(marigold)"]),
    // Files, and the entries of a store
    shape(r"(\.\.?|~)/.* | (/[a-z0-9_.-]+){2,}/? | [A-Z]:\\[\w\\.\x20-]+
        | /(Users|Volumes|builds?|data|etc|github|home|mnt|opt|private|root|run|srv|tmp|usr|var|workspaces?)/[\w./@\x20-]*", ["/run/secrets/db", "/Marigold/7"]),
    shape(r"[\w./-]+\.(json|pem|key|crt|txt|ya?ml|p12|pfx|jks|zip|tfstate|tar|gz|jar|enc|conf|env)", ["keys/deploy.pem", "marigold.7"]),
    shape(r"[a-z-]+(/[a-z_-]+)+[:/\#_-](password|token|secret|key)", ["ci/registry:password", "my-password"]),
    // What providers make up for a name or an idempotency token
    shape(r"terraform-20[0-9a-f]{24}", ["terraform-20{d24}", "terraform-2026"]),
];

/// The start of an expression in a program, with the character that follows it.
#[rustfmt::skip]
pub const CODE_PATTERNS: &[ValuePattern] = &[
    // A name in a list of arguments or entries
    shape(r"\)*\.?[A-Za-z_][A-Za-z_.]*\d?[,;)}]+", ["args.word,", "Winter2031,"]),
    // A call, a subscript or an attribute
    shape(r"\)*\.?[A-Za-z_]{3,}[\w.]*[(\[].* | \)*\.?([a-z_]{3,}\d?\.)+\w*_\w* | \)+\.\w+", ["config.get('word')", "quiet.walnut.lantern"]),
];

/// What examples and formats have under a secret's name.
#[rustfmt::skip]
pub const PLACEHOLDER_PATTERNS: &[ValuePattern] = &[
    shape(r"%[sv] | \{[a-z_]*\} | [A-Za-z_-]*[xX]{3,}[xX-]*", ["%s", "%{a8}"]),
    // A blank to be filled in, among plain text
    shape(r"([\w\x20:./@=-]*(<[\w\x20-]{3,}> | \[[\w\x20-]{3,}\] | \{[a-z_]{3,}\} | %[sv]\b))+[\w\x20:./@=-]*", ["<tokenId>.<token>", "k<8>Zq!"]),
    // What Terraform 0.11 wrote for a value that is not known yet
    shape(r"74D93920-ED26-11E3-AC10-0800200C9A66", ["74D93920-ED26-11E3-AC10-0800200C9A66", "{h8}-{h4}-{h4}-{h4}-{h12}"]),
    // Examples
    shape(r"(?i)((a|access|api|bar|baz|client|db|foo|key|me|my|not|pass|password|secret|some|str|test|the|token|value|1234?5?6?7?8?9?0?)[\x20_-]?)+", ["mysecret", "my-marigold"]),
];

/// Names of things that often hold random characters: any URL, host, path or digest.
#[rustfmt::skip]
pub const LOCATOR_PATTERNS: &[ValuePattern] = &[
    shape(r"[a-z][a-z0-9+.:-]*://.*", ["https://chat.example/{a20}", "{a20}"]),
    shape(r"([a-z0-9_.+-]+@)?([a-z0-9-]+\.)+[a-z]{2,8}(:\d+)?(/[a-z0-9_./:-]*)?", ["builds.acme/{h40}", "builds.acme/A{a20}"]),
    shape(r"(~|\.\.?)?(/[a-z0-9_.-]+){2,}/? | sha\d+:.* | .*@sha256:.*", ["/tmp/{h40}", "/{h40}"]),
];
