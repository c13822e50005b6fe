//! The shapes of well-known credentials.

use super::Examples;

pub struct Token {
    /// A text that every such token holds.
    pub clue: &'static str,
    /// Where it has a group, only that is secret. A length is open where the vendor says that it may grow.
    pub pattern: &'static str,
    #[cfg_attr(not(test), expect(dead_code))]
    pub examples: Examples,
}

const fn token(clue: &'static str, pattern: &'static str, examples: Examples) -> Token {
    Token {
        clue,
        pattern,
        examples,
    }
}

#[rustfmt::skip]
pub const TOKENS: &[Token] = &[
    // Code hosts and package registries
    token("ghp_", r"ghp_[A-Za-z0-9]{36,}", ["«ghp_{a36}»", "ghp_{a20}"]),
    token("gho_", r"gho_[A-Za-z0-9]{36,}", ["«gho_{a36}»", "gho_{a35}"]),
    token("ghu_", r"ghu_[A-Za-z0-9]{36,}", ["«ghu_{a36}»", "ghu_{a35}"]),
    token("ghs_", r"ghs_[\w.-]{35,}[\w-]", ["«ghs_{d6}_{u36}.{u90}.{u86}».", "ghs_{a35}"]),
    token("ghr_", r"ghr_[A-Za-z0-9]{36,}", ["«ghr_{a76}»", "ghr_{a35}"]),
    token("github_pat_", r"github_pat_\w{60,}", ["«github_pat_{a22}_{a59}»", "github_pat_secret_name"]),
    token("glpat-", r"glpat-[\w-]{20,}(?:\.[\w-]+)*", ["«glpat-{u27}.01.{h9}»", "glpat-{u19}"]),
    token("gldt-", r"gldt-[\w-]{20,}", ["«gldt-{u20}»", "gldt-{u19}"]),
    token("glrt", r"glrtr?-[\w-]{20,}(?:\.[\w-]+)*", ["«glrt-{u27}.01.{h9}»", "glrtr-{u19}"]),
    token("glcbt-", r"glcbt-[\w-]{20,}(?:\.[\w-]+)*", ["«glcbt-{a2}_{u20}»", "glcbt-{u19}"]),
    token("glptt-", r"glptt-[\w-]{20,}", ["«glptt-{h40}»", "glptt-{h19}"]),
    token("gloas-", r"gloas-[\w-]{20,}", ["«gloas-{h64}»", "gloas-{h19}"]),
    token("glft-", r"glft-[\w-]{20,}", ["«glft-{u20}»", "glft-{u19}"]),
    token("glimt-", r"glimt-[\w-]{20,}", ["«glimt-{a25}»", "glimt-{a19}"]),
    token("glsoat-", r"glsoat-[\w-]{20,}", ["«glsoat-{u20}»", "glsoat-{u19}"]),
    token("glffct-", r"glffct-[\w-]{20,}", ["«glffct-{u20}»", "glffct-{u19}"]),
    token("glwt-", r"glwt-[\w-]{20,}", ["«glwt-{u20}»", "glwt-{u19}"]),
    token("glagent-", r"glagent-[\w-]{20,}", ["«glagent-{u50}»", "glagent-production"]),
    token("GR1348941", r"GR1348941[\w-]{20,}", ["«GR1348941{u20}»", "GR1348941{u19}"]),
    token("ATATT3", r"ATATT3[\w=-]{100,}", ["«ATATT3{u177}={c8}»", "ATATT3{a30}"]),
    token("ATCTT3", r"ATCTT3[\w=-]{100,}", ["«ATCTT3{u177}={c8}»", "ATCTT3{a30}"]),
    token("ATBB", r"ATBB[A-Za-z0-9]{28,}", ["«ATBB{a32}»", "ATBB{a27}"]),
    token("AZDO", r"[A-Za-z0-9]{75,76}AZDO[A-Za-z0-9]{4,5}\b", ["«{a76}AZDO{a4}»", "AZDO_ORG_SERVICE_URL"]),
    token("npm_", r"npm_[A-Za-z0-9]{36,}", ["«npm_{a36}»", "npm_config_registry"]),
    token("npms_", r"npms_[A-Za-z0-9]{36,}", ["«npms_{a36}»", "npms_{a35}"]),
    token("pypi-AgE", r"pypi-AgE[\w-]{50,}", ["«pypi-AgE{u150}»", "pypi-AgE{a20}"]),
    token("rubygems_", r"rubygems_[0-9a-f]{48}", ["«rubygems_{h48}»", "rubygems_{h47}"]),
    token("dckr_", r"dckr_[po]at_[\w-]{27,}", ["«dckr_pat_{u27}»", "dckr_pat_{u26}"]),
    token("AKCp", r"AKCp[A-Za-z0-9]{69,}", ["«AKCp{a69}»", "AKCp{a30}"]),
    token("cmVmdGtu", r"cmVmdGtu[A-Za-z0-9]{56}", ["«cmVmdGtu{a56}»", "cmVmdGtu{a30}"]),
    token("CCIP", r"CCIP(?:AT|RJ)_[A-Za-z0-9]{20,24}_[0-9a-f]{40}", ["«CCIPRJ_{a22}_{h40}»", "CCIPAT_{a22}"]),
    token("bkua_", r"bkua_[\w.-]{37,}[\w-]", ["«bkua_{a4}.{u48}»", "bkua_{a20}"]),
    token("bkct_", r"bkct_[\w.-]{37,}[\w-]", ["«bkct_{a4}.{u68}»", "bkct_{a20}"]),
    token("sqp_", r"sqp_[0-9a-f]{40}", ["«sqp_{h40}»", "sqp_{h39}"]),
    token("squ_", r"squ_[0-9a-f]{40}", ["«squ_{h40}»", "squ_{h39}"]),
    token("sqa_", r"sqa_[0-9a-f]{40}", ["«sqa_{h40}»", "sqa_{h39}"]),
    // Secret stores and infrastructure tools
    token("hvs.", r"hvs\.[\w-]{24,}", ["«hvs.{u91}»", "hvs.{a23}"]),
    token("hvb.", r"hvb\.[\w-]{24,}", ["«hvb.{u138}»", "hvb.{a23}"]),
    token("hvr.", r"hvr\.[\w-]{24,}", ["«hvr.{a24}»", "hvr.{a23}"]),
    token(".atlasv1.", r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}", ["«{a14}.atlasv1.{a67}»", "{a14}.atlasv1.{a20}"]),
    token("pul-", r"pul-[0-9a-f]{40}", ["«pul-{h40}»", "pul-{h39}"]),
    token("dp.", r"dp\.(?:pt|st|sa|said|ct|scim|audit)\.(?:[a-z0-9_-]{2,35}\.)?[A-Za-z0-9]{40,44}", ["«dp.st.dev.{a43}»", "dp.st.dev.{a39}"]),
    token("ops_eyJ", r"ops_eyJ[\w+/=-]{100,}", ["«ops_eyJ{a250}»", "ops_eyJ{a30}"]),
    token("AGE-SECRET-KEY-", r"AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{58}", ["«AGE-SECRET-KEY-1{c58}»", "AGE-SECRET-KEY-1{c57}"]),
    token("tskey-", r"tskey-(?:[a-z]{3,8}-)?[A-Za-z0-9]{6,}-[A-Za-z0-9]{16,}", ["«tskey-auth-{a12}-{a32}»", "tskey-auth-{a12}"]),
    // Vault before 1.10, whose prefix alone is too common to be looked for
    token("\"s.", r"\bs\.[A-Za-z0-9]{24}\b", ["\"«s.{a24}»\"", "\"s.{a25}\""]),
    token(" s.", r"\bs\.[A-Za-z0-9]{24}\b", ["login «s.{a24}»", "login s.{a23}"]),
    token("=s.", r"\bs\.[A-Za-z0-9]{24}\b", ["x=«s.{a24}»", "x=s.{a25}"]),
    // AWS and Google
    token("IQoJb3JpZ2lu", r"IQoJb3JpZ2lu[A-Za-z0-9+/=]{100,}", ["«IQoJb3JpZ2lu{b300}»", "IQoJb3JpZ2lu{a30}"]),
    token("oGZXIvYXdz", r"F[wQ]oGZXIvYXdz[A-Za-z0-9+/=]{100,}", ["«FwoGZXIvYXdz{b300}»", "FQoGZXIvYXdz{a30}"]),
    token("k8s-aws-v1.", r"k8s-aws-v1\.[\w-]{100,}", ["«k8s-aws-v1.{u300}»", "k8s-aws-v1.{a30}"]),
    token("ABSK", r"ABSK[A-Za-z0-9+/]{100,}={0,2}", ["«ABSK{b127}=»", "ABSK{a30}"]),
    token("bedrock-api-key-", r"bedrock-api-key-[A-Za-z0-9+/=]{100,}", ["«bedrock-api-key-{b300}»", "bedrock-api-key-production"]),
    token("AIza", r"AIza[\w-]{35}", ["«AIza{u35}»", "AIza{a34}"]),
    token("ya29.", r"ya29\.(?:[a-z]\.)?[\w-]{40,}", ["«ya29.c.{u160}»", "ya29.{a20}"]),
    token("GOCSPX-", r"GOCSPX-[\w-]{28}", ["«GOCSPX-{u28}»", "GOCSPX-{a27}"]),
    token("1//0", r"1//0[\w-]{40,}", ["«1//0{u99}»", "1//0{a20}"]),
    // Azure, whose keys have a signature at a fixed offset
    token("7Q~", r"[\w~.-]{3}7Q~[\w~.-]{31,34}", ["«{a3}7Q~{u31}»", "{a3}7Q~{a30}"]),
    token("8Q~", r"[\w~.-]{3}8Q~[\w~.-]{31,34}", ["«{a3}8Q~{u34}»", "{a3}8Q~{a30}"]),
    token("JQQJ9", r"[A-Za-z0-9]{52}JQQJ9[9DH][A-Za-z0-9]{26,30}={0,2}", ["«{a52}JQQJ99{a26}»", "{a20}JQQJ99{a26}"]),
    token("+AS", r"[A-Za-z0-9+/]{76}\+ASt[A-Za-z0-9+/]{6}==|[A-Za-z0-9+/]{33}\+ASb[A-P][A-Za-z0-9+/]{5}=", ["«{b76}+ASt{b5}A==»", "{a33}+AStA{a5}="]),
    token("+AEh", r"[A-Za-z0-9+/]{33}\+AEh[A-P][A-Za-z0-9+/]{5}=", ["«{b33}+AEhA{b5}=»", "{a32}+AEhA{a5}="]),
    token("+ARm", r"[A-Za-z0-9+/]{33}\+ARm[A-P][A-Za-z0-9+/]{5}=", ["«{b33}+ARmA{b5}=»", "{a34}+ARmA{a5}="]),
    token("AzCa", r"[A-Za-z0-9+/]{33}AzCa[A-P][A-Za-z0-9+/]{5}=", ["«{b33}AzCaA{b5}=»", "{a33}AzCaz{a5}="]),
    token("AZEG", r"[A-Za-z0-9+/]{33}AZEG[A-P][A-Za-z0-9+/]{5}=", ["«{b33}AZEGA{b5}=»", "{a33}AZEGA{a6}"]),
    token("AIoT", r"[A-Za-z0-9+/]{33}AIoT[A-P][A-Za-z0-9+/]{5}=", ["«{b33}AIoTA{b5}=»", "{a32}AIoTA{a5}="]),
    token("ACDb", r"[A-Za-z0-9+/]{76}ACDb[A-Za-z0-9+/]{6}==", ["«{b76}ACDb{b5}Q==»", "{a33}ACDb{a5}Q=="]),
    token("+ABa", r"[A-Za-z0-9+/]{76}\+ABa[A-Za-z0-9+/]{6}==", ["«{b76}+ABa{b5}g==»", "{a33}+ABa{a5}g=="]),
    token("+AMC", r"[A-Za-z0-9+/]{76}\+AMC[A-Za-z0-9+/]{6}==", ["«{b76}+AMC{b5}w==»", "{a33}+AMC{a5}w=="]),
    token("APIM", r"[A-Za-z0-9+/]{76}APIM[A-Za-z0-9+/]{6}==", ["«{b76}APIM{b5}A==»", "APIManagementService"]),
    token("+ACR", r"[A-Za-z0-9+/]{42}\+ACR[A-D][A-Za-z0-9+/]{5}", ["«{b42}+ACRB{b5}»", "{a42}+ACRz{a5}"]),
    token("AzSe", r"[A-Za-z0-9]{42}AzSe[A-D][A-Za-z0-9]{5}\b", ["«{a42}AzSeB{a5}»", "Get-AzServiceBusKey"]),
    token("AzFu", r"[\w-]{44}AzFu[\w-]{6}==", ["«{u44}AzFu{u5}A==»", "Get-AzFunctionApp"]),
    // Other clouds
    token("cfut_", r"cfut_[A-Za-z0-9]{40,}", ["«cfut_{a40}{h8}»", "cfut_{a39}"]),
    token("cfat_", r"cfat_[A-Za-z0-9]{40,}", ["«cfat_{a40}{h8}»", "cfat_{a39}"]),
    token("cfk_", r"cfk_[A-Za-z0-9]{40,}", ["«cfk_{a40}{h8}»", "cfk_{a39}"]),
    token("_v1_", r"do[por]_v1_[0-9a-f]{64}", ["«dop_v1_{h64}»", "app_v1_{h64}"]),
    token("HRKU-", r"HRKU-[\w-]{36,}", ["«HRKU-{u60}»", "HRKU-{a20}"]),
    token("fo1_", r"fo1_[\w-]{43}", ["«fo1_{u43}»", "info1_{a43}"]),
    token("fm2_", r"fm2_[A-Za-z0-9+/=]{100,}", ["«fm2_{b200}»", "fm2_{a30}"]),
    token("nfp_", r"nfp_[A-Za-z0-9]{36,}", ["«nfp_{a36}»", "nfp_{a35}"]),
    token("sbp_", r"sbp_(?:oauth_)?[0-9a-f]{40}", ["«sbp_oauth_{h40}»", "sbp_{h39}"]),
    token("sb_secret_", r"sb_secret_[\w-]{22,}", ["«sb_secret_{u31}»", "sb_secret_name"]),
    token("pscale_", r"pscale_(?:tkn|pw|oauth)_[\w=.-]{32,}", ["«pscale_pw_{u43}»", "pscale_pw_{a31}"]),
    token("AVNS_", r"AVNS_[\w-]{19,}", ["«AVNS_{u19}»", "AVNS_{a18}"]),
    token("dapi", r"dapi[0-9a-f]{32}(?:-\d)?\b", ["«dapi012345{h26}-2»", "dapi{h33}"]),
    token("sha256~", r"sha256~[\w-]{43}", ["«sha256~{u43}»", "sha256~{a20}"]),
    // Signed URLs
    token("Signature=", r"(?:X-Amz-|X-Goog-|[?&])Signature=([\w+/=~-]{27,})", ["?X-Amz-Signature=«0123456789{h54}»&x=1", "?Signature={a26}"]),
    token("sig=", r"[?&;]sig=([\w+/=-]{40,})", ["?sp=r&sig=«{b43}=»&x=1", "?sig={a39}"]),
    token("code=", r"[?&]code=([\w+/-]{50,}={0,2})", ["?code=«{u54}==»", "?code={a20}"]),
    // Chat and alerting
    token("xox", r"(?:xoxe\.)?xox[abeoprs]-\d[\w-]{20,}", ["«xoxb-{d12}-{d13}-{a24}»", "xoxb-your-bot-token-goes-here"]),
    token("xwfp-", r"xwfp-\d[\w-]{20,}", ["«xwfp-{d12}-{a32}»", "xwfp-{d12}"]),
    token("xapp-", r"xapp-\d-[\w-]{20,}", ["«xapp-1-{c11}-{d13}-{h64}»", "xapp-production-eu-central-1"]),
    token("hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Z0-9]{8,}/[A-Za-z0-9/]{24,})", ["hooks.slack.com/services/«T{c10}/B{c10}/{a24}»", "hooks.slack.com/services/T{c10}/B{c10}"]),
    token("/webhook", r"/webhook(?:b2)?/([\w@-]{73}/IncomingWebhook/[\w/-]{60,})", ["office.com/webhookb2/«{h36}@{h36}/IncomingWebhook/{h32}/{h36}»", "office.com/webhook/{h36}@{h36}"]),
    token("/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d{17,20}/([\w-]{60,})", ["discord.com/api/webhooks/{d18}/«{u68}»", "discord.com/api/webhooks/{d18}"]),
    token(":AA", r"\d{8,10}:(AA[\w-]{33})", ["bot{d10}:«AA{u33}»", "{d2}:AA:{d2}"]),
    token("events.pagerduty.com/", r"events\.pagerduty\.com/integration/([0-9a-z]{32})", ["events.pagerduty.com/integration/«0123456789{h22}»/enqueue", "events.pagerduty.com/v2/enqueue"]),
    // Payment, mail and shops
    token("k_live_", r"[sr]k_live_[A-Za-z0-9]{24,}", ["«sk_live_{a99}»", "pk_live_{a24}"]),
    token("k_test_", r"[sr]k_test_[A-Za-z0-9]{24,}", ["«rk_test_{a24}»", "pk_test_{a24}"]),
    token("sk_org_", r"sk_org_(?:[a-z]{4}_)?[A-Za-z0-9]{24,}", ["«sk_org_{a99}»", "task_org_{a24}"]),
    token("whsec_", r"whsec_[A-Za-z0-9+/=]{32,}", ["«whsec_{a32}»", "whsec_{a31}"]),
    token("sq0", r"sq0(?:atp|csp)-[\w-]{22,43}", ["«sq0csp-{u43}»", "sq0idp-{a22}"]),
    token("shp", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}", ["«shpat_{h32}»", "shpat_{h31}"]),
    token("SG.", r"SG\.[\w-]{22}\.[\w-]{43}", ["«SG.{u22}.{u43}»", "SG.{a22}"]),
    token("key-", r"(?:^|[^\w-])(key-[0-9a-f]{32})\b", ["api:«key-012345{h26}»", "ssh-key-{h32}"]),
    token("xkeysib-", r"xkeysib-[0-9a-f]{64}-[A-Za-z0-9]{16}", ["«xkeysib-{h64}-{a16}»", "xkeysib-{h32}"]),
    // Model APIs
    token("sk-ant-", r"sk-ant-[a-z]{3,5}\d\d-[\w-]{80,}", ["«sk-ant-api03-{u93}AA»", "sk-ant-api03-{a20}"]),
    token("sk-", r"sk-(?:(?:proj|svcacct|admin)-[\w-]{40,}|[\w-]{20,}T3BlbkFJ[\w-]{20,}|or-v1-[0-9a-f]{64}|[A-Za-z0-9]{48}\b)", ["«sk-proj-{u156}»", "task-{a48}"]),
    token("hf_", r"hf_[A-Za-z0-9]{34,}", ["«hf_{a34}»", "hf_{a33}"]),
    token("gsk_", r"gsk_[A-Za-z0-9]{52}", ["«gsk_{a52}»", "gsk_{a30}"]),
    token("r8_", r"r8_[A-Za-z0-9]{37}", ["«r8_{a37}»", "r8_{a36}"]),
    token("xai-", r"xai-[A-Za-z0-9]{80}", ["«xai-{a80}»", "xai-{a30}"]),
    token("pplx-", r"pplx-[A-Za-z0-9]{48,}", ["«pplx-{a48}»", "pplx-{a30}"]),
    // Monitoring and other services
    token("NRAK-", r"NRAK-[A-Z0-9]{27}", ["«NRAK-{c27}»", "NRAK-{c26}"]),
    token("NRII-", r"NRII-[\w-]{32}", ["«NRII-{u32}»", "NRII-{a31}"]),
    token("NRAL", r"[0-9a-zA-Z]{36}NRAL\b", ["«012345{h30}NRAL»", "{h35}NRAL"]),
    token("glsa_", r"glsa_[A-Za-z0-9]{32}_[0-9a-fA-F]{8}", ["«glsa_{a32}_{h8}»", "glsa_{a32}"]),
    token("glc_", r"glc_[A-Za-z0-9+/]{32,}={0,2}", ["«glc_{b119}=»", "glc_{a31}"]),
    token("eyJrIjoi", r"eyJrIjoi[A-Za-z0-9+/]{60,}={0,2}", ["«eyJrIjoi{b71}=»", "eyJrIjoi{a30}"]),
    token("dt0", r"dt0[cs]\d\d\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{64}", ["«dt0s01.{c24}.{c64}»", "dt0c01.{c24}"]),
    token("sntry", r"sntry(?:[uaim]_[0-9a-f]{64}|s_[\w+/=]{60,})", ["«sntrys_{b120}_{b43}»", "sntryu_{h32}"]),
    token("lin_api_", r"lin_api_[A-Za-z0-9]{40}", ["«lin_api_{a40}»", "lin_api_{a39}"]),
    token("ntn_", r"ntn_\d{11}[A-Za-z0-9]{35}", ["«ntn_{d11}{a35}»", "ntn_{d11}"]),
    token("PMAK-", r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}", ["«PMAK-{h24}-{h34}»", "PMAK-{h24}"]),
    // Password hashes. A Compose file doubles each `$`; a start that is also shell text needs an exact length.
    token("$2a$", r"\$+2a\$+\d\d\$+[./A-Za-z0-9]{53}", ["«$2a$10${a53}»", "$2a$10${a52}"]),
    token("$2b$", r"\$+2b\$+\d\d\$+[./A-Za-z0-9]{53}", ["«$2b$12${a26}.{a26}»", "$2b$name"]),
    token("$2y$", r"\$+2y\$+\d\d\$+[./A-Za-z0-9]{53}", ["admin:«$$2y$$05$${a53}»", "$2y$05${a22}"]),
    token("$apr1$", r"\$+apr1\$+[^$:]{1,8}\$+[./A-Za-z0-9]{22}", ["admin:«$apr1${a8}${a22}»", "$apr1$salt$hash"]),
    token("$1$", r"(\$1\$[^$:]{1,8}\$[./A-Za-z0-9]{22})(?:[^\w/]|$)", ["root:«$1${a8}${a22}»:0", "$1$2$HOME/projects/infrastructure"]),
    token("$5$", r"(\$5\$(?:rounds=\d+\$)?[^$:]{1,16}\$[./A-Za-z0-9]{43})(?:[^\w/]|$)", ["«$5${a16}${a43}»", "$5$name"]),
    token("$6$", r"\$6\$(?:rounds=\d+\$)?[^$:]{1,16}\$[./A-Za-z0-9]{86}", ["«$6$rounds=4096${a16}${a86}»", "$6$7$8"]),
    token("$y$", r"(\$y\$[./A-Za-z0-9]+\$[./A-Za-z0-9]{0,86}\$[./A-Za-z0-9]{43})(?:[^\w/]|$)", ["«$y$j9T${a22}${a43}»", "$x$y$z"]),
    token("$argon2", r"(?:argon2)?\$argon2(?:id|i|d)\$(?:v=\d+\$)?m=\d+,t=\d+,p=\d+\$[A-Za-z0-9+/]{11,}\$[A-Za-z0-9+/]{16,}", ["«$argon2id$v=19$m=65536,t=3,p=4${b22}${b43}»", "$argon2id$v=19$m=65536,t=3,p=4"]),
    token("pbkdf2_sha", r"pbkdf2_sha(?:1|256)\$\d+\$[^$]+\$[A-Za-z0-9+/]{27,43}=", ["«pbkdf2_sha256$600000${a22}${b43}=»", "pbkdf2_sha256$600000$salt$hash"]),
    token("SCRAM-SHA-256$", r"SCRAM-SHA-256\$\d+:[A-Za-z0-9+/=]+\$[A-Za-z0-9+/]{43}=:[A-Za-z0-9+/]{43}=", ["«SCRAM-SHA-256$4096:{b22}==${b43}=:{b43}=»", "SCRAM-SHA-256$4096:{a22}=="]),
    // A Sentry DSN, or any URL whose user is a token
    token("://", r"://([0-9a-f]{32,64})@", ["https://«0123456789{h22}»@example.com/1", "https://{h32}.example.com"]),
    // JSON web tokens, signed or encrypted
    token("eyJ", r"eyJ[\w-]{10,}\.[\w-]*\.[\w-]{16,}(?:\.[\w-]{16,}){0,2}", ["«eyJ{u33}.{u90}.{u43}»", "eyJ{a33}.{a30}"]),
];

/// How the DER of a private key or a key store starts, in hex with `..` for any byte.
#[rustfmt::skip]
pub const KEY_FILE_STARTS: &[(&str, Examples)] = &[
    // PKCS#12, with a definite and an indefinite length
    ("3082....02010330", ["«MIIJaQIBAzCC{b60}»", "MIIJaQIBBDCC{b60}"]),
    ("308002010330", ["«MIACAQMwgAYJ{b60}»", "MIACAQQwgAYJ{b60}"]),
    // PKCS#8 and PKCS#1, but no certificate or public key
    ("3082....02010030..06", ["«MIIEvQIBADANBgkq{b60}»", "MIIDdzCCAl+gAwIB{b60}"]),
    ("3082....0201000281", ["«MIICXAIBAAKBgQ{b62}»", "MIGfMA0GCSqGSIb3{b60}"]),
    ("3082....0201000282", ["«MIIEowIBAAKCAQEA{b60}»", "MIIBCgKCAQEA{b60}"]),
    ("3081..02010030..06", ["«MIGHAgEAMBMGByqG{b60}»", "MIGbMBAGByqGSM49{b60}"]),
    ("302e020100300506", ["«MC4CAQAwBQYDK2Vw{b48}»", "MCowBQYDK2VwAyEA{b44}"]),
    // SEC 1
    ("307702010104", ["«MHcCAQEEI{b63}»", "MHcCAQIEI{b63}"]),
    // A Java key store
    ("feedfeed", ["«/u3+7QAAAAI{b61}»", "/u3+7gAAAAI{b61}"]),
];

/// The same starts in base64, as far as they are fixed.
pub const KEY_FILE_CLUES: [&str; 6] = ["MII", "MIA", "MIG", "MC4C", "MHcC", "/u3+7"];
