//! Seeded expressions over every function and operator.

use fastrand::Rng;

/// One argument in this many is of any kind, whatever its place calls for.
const ONE_ILL_TYPED_IN: u8 = 14;

/// In a pattern, `@S` is a string, `@N` a number, `@I` a small whole one, `@B` a switch, `@L` a list,
/// `@M` a map and `@A` any of those. The other letters are special strings.
struct Kind {
    letter: char,
    /// These have no `@` in them.
    ends: &'static [&'static str],
    patterns: &'static [&'static str],
}

pub const DECLARATIONS: &str = r#"
variable "zones" {
  type    = list(string)
  default = ["b", 2, "a"]
}
variable "members" {
  type    = set(string)
  default = ["z", "Z", 9, "z"]
}
variable "ports" {
  type    = set(number)
  default = [443, "80", 8080]
}
variable "labels" {
  type    = map(string)
  default = { a = 1, k = true }
}
variable "none" {
  type    = list(object({ a = string }))
  default = []
}
variable "absent" {
  type    = string
  default = null
}
variable "no_list" {
  type    = list(string)
  default = null
}
variable "no_map" {
  type    = map(number)
  default = null
}
variable "users" {
  type = map(object({
    a    = string
    port = optional(number, 80)
    deep = optional(object({ on = optional(bool, true), tags = optional(set(string), ["y", "x"]) }), {})
    more = optional(any)
  }))
  default = { b = { a = 7, port = null }, k = { a = "n", deep = { on = "false" }, extra = 1 } }
}
variable "rules" {
  type    = set(object({ a = string, b = optional(number) }))
  default = [{ a = "web", b = 80 }, { a = "db" }, { a = "web", b = 443 }]
}
variable "ratio" {}
variable "size" {}
locals { template = "$${a}-%%{ if true }$${upper(\"x\")}%%{ endif }" }
resource "terraform_data" "late" {
  input = { text = "later", number = 3, switch = true, list = ["p", "q"], map = { a = "r" }, nothing = null }
}
resource "terraform_data" "planned" {
  input = { text = "now", number = 4, list = tolist([2, 1]), set = toset(["b", "a"]), map = tomap({ a = 1 }), nothing = tostring(null) }
}
"#;
/// What a plan has of `terraform_data.planned.input`. It has nothing of `terraform_data.late`.
pub const PLANNED_INPUT: &str = r#"{"text": "now", "number": 4, "list": [2, 1], "set": ["a", "b"], "map": {"a": 1}, "nothing": null}"#;
pub const VARIABLES: &str = r#"{"ratio": 0.1, "size": 6}"#;
pub const FILES: [(&str, &str); 4] = [
    ("files/a.txt", "first line\r\nsecond é\n"),
    ("files/b.tftpl", "%{ for v in a ~}\n${v};\n%{ endfor ~}\n"),
    ("files/deep/c.tftpl", "${a}"),
    (
        "files/deep/d.tftpl",
        "%{ if false }${b}%{ endif }-${jsonencode(a)}",
    ),
];

#[rustfmt::skip]
const KINDS: &[Kind] = &[
    Kind {
        letter: 'S',
        ends: &[
            r#""a""#, r#""k""#, r#""""#, r#""shop front""#, r#""0644""#, r#""12""#, r#""-1.50""#, r#""true""#, r#""a <b> & é ß""#,
            r#"" x, \"y\" \\ z\t""#, r#""two\nlines\n""#, r#""👩‍👩‍👧 e\u0301""#, r#""aGk=""#, r#""frontend""#, r#""a/b/../c.d/""#, r#""%41+b%zz""#,
            r#""o'neil_x-y.z""#, "var.absent", "var.users.b.a", "terraform.workspace", "terraform_data.late.output.text",
            "terraform_data.planned.input.text",
        ],
        patterns: &[
            r#""${@S}-${@N}""#, r#""${@A}""#, r#""%{if @B}${@A}%{else}off%{endif}""#, r#""%{for k, v in @L}${k}=${v};%{endfor}""#,
            "(@B ? @S : @A)", "base64decode(@S)", "base64decode(base64encode(@S))", "base64encode(@S)", "base64sha256(@S)", "base64sha512(@S)",
            "basename(@S)", "dirname(@S)", "chomp(@S)", "lower(@S)", "upper(@S)", "title(@S)", "strrev(@S)", "trim(@S, @S)",
            "trimprefix(@S, @S)", "trimsuffix(@S, @S)", "trimspace(@S)", "indent(@I, @S)", "substr(@S, @I, @I)", "replace(@S, @S, @S)",
            r#"replace(@S, "/${@R}/", "<$1|$${a}|$0>")"#, "regex(@R, @S)", "join(@S, @L)", "join(@S, @L, @L)", "format(@F, @A)",
            "format(@G, @N)", r#"format("%s %[1]q %v%%", @S, @A)"#, "format(@S, @L...)", "md5(@S)", "sha1(@S)", "sha256(@S)", "sha512(@S)",
            r#"uuidv5("dns", @S)"#, r#"uuidv5("743ac3c0-3bf7-4a5b-9e6c-59360447c757", @S)"#, "urlencode(@S)", "tostring(@A)", "jsonencode(@A)",
            "yamlencode(@A)", "textencodebase64(@S, @E)", "textdecodebase64(textencodebase64(@S, @E), @E)", "coalesce(@S, @A, @S)",
            "cidrhost(@C, @N)", "cidrnetmask(@C)", "cidrsubnet(@C, @I, @I)", "formatdate(@D, @T)", "timeadd(@T, @U)", "file(@P)",
            "filebase64(@P)", "filebase64sha256(@P)", "filebase64sha512(@P)", "filemd5(@P)", "filesha1(@P)", "filesha256(@P)",
            "filesha512(@P)", "templatefile(@P, { a = @A })", "templatestring(local.template, { a = @A })", "abspath(@S)", "pathexpand(@S)",
            r#"pathexpand("~/${@S}")"#, "nonsensitive(sensitive(@S))", "urldecode(@S)", r#"base64gunzip("H4sIAAAAAAAA/8rIBAQAAP//rCqT2AIAAAA=")"#,
            "base64gzip(@S)",
        ],
    },
    Kind {
        letter: 'N',
        ends: &[
            "0", "1", "3", "007", "1e3", "1.50", "-2", "0.1", "2.675", "-0.25", "1234567.5", "0.00001", "9007199254740993", "1e30", "var.ratio",
            "var.size", "var.users.b.port", "terraform_data.late.output.number", "terraform_data.planned.input.number",
        ],
        patterns: &[
            "(@N + @N)", "(@N - @N)", "(@N * @N)", "(@N / @N)", "(@N % @N)", "(-@N)", "(@N + @N * @N - @N)", "abs(@N)", "ceil(@N)", "floor(@N)",
            "signum(@N)", "min(@N, @N)", "max(@N, @N, @N)", "max(@L...)", "sum([@N, @N])", "sum(@L)", "log(@N, @I)", "pow(@N, @I)", "length(@A)",
            "tonumber(@A)", "parseint(@S, 16)", "parseint(@S, @I)", "index(@L, @A)", "timecmp(@T, @T)", "(@B ? @N : @N)",
        ],
    },
    Kind {
        letter: 'I',
        ends: &["0", "1", "1", "2", "2", "3", "8", "-1", "-3"],
        patterns: &["0", "1", "2", "4", "length(@L)", "(@I + 1)"],
    },
    Kind {
        letter: 'B',
        ends: &["true", "false", "true", "false", r#""false""#, "var.users.k.deep.on", "terraform_data.late.output.switch"],
        patterns: &[
            "(!@B)", "(@B && @B)", "(@B || @B)", "(@B || @B && @B)", "(@A == @A)", "(@L == @L)", "(@M != @M)", "(@S == @S)", "(@A == null)",
            "(@N < @N)", "(@N <= @N)", "(@N > @N)", "(@N >= @N)", "(@N == @N)", "alltrue([@B, @B])", "anytrue([@B, @B])", "anytrue(@L)", "can(@A)",
            "contains(@L, @A)", "startswith(@S, @S)", "endswith(@S, @S)", "strcontains(@S, @S)", "tobool(@A)", "fileexists(@P)",
            "cidrcontains(@C, @C)", "cidrcontains(@C, cidrhost(@C, 1))",
        ],
    },
    Kind {
        letter: 'L',
        ends: &[
            "[]", r#"["a", "k"]"#, "[3, 1, 2]", r#"[1, "a", true]"#, "[[1], []]", "[{ a = 1 }, { a = \"b\" }]", "[null, \"\"]", "var.zones", "var.members",
            "var.ports", "var.none", "var.no_list", "var.rules", "terraform_data.late.output.list", "terraform_data.planned.input.list",
            "terraform_data.planned.input.set",
        ],
        patterns: &[
            "[@S, @S]", "[@N, @N]", "[@A]", "[@A, @A]", "[@M, @M]", "(@B ? @L : @L)", "(@B ? @L : [])", "(@B ? @L : null)", "[for v in @L : v]",
            "[for k, v in @A : [k, v]]", "[for v in @L : @S if @B]", r#"[for i, v in @L : v if i != 1]"#, "@L[*]", "@A[*]", "@L[*].a", "@L.*.a",
            "chunklist(@L, @I)", "coalescelist(@L, @L)", "compact(@L)", "concat(@L, @L)", "concat(@L...)", "distinct(@L)", "flatten([@L, @A])",
            "flatten(@L)", "keys(@M)", "values(@M)", "matchkeys(@L, @L, @L)", "matchkeys(var.zones, [1, 2, 3], @L)", "range(@I)", "range(@I, @I)",
            "range(@N, @I, @N)", "reverse(@L)", "setintersection(@L, @L)", "setunion(@L, @L)", "setsubtract(@L, @L)", "setproduct(@L, @L)",
            "slice(@L, @I, @I)", "sort(@L)", "split(@S, @S)", "tolist(@L)", "toset(@L)", "formatlist(@F, @L)", r#"formatlist("%v-%v", @A, @L)"#,
            "regexall(@R, @S)", "cidrsubnets(@C, @I, @I, @I)", "csvdecode(@V)", r#"fileset("files", @W)"#, "convert(@L, list(string))",
        ],
    },
    Kind {
        letter: 'M',
        ends: &[
            "{}", r#"{ a = 1, k = "b" }"#, r#"{ a = ["x", "y"], k = ["x"] }"#, "{ a = null }", "var.labels", "var.no_map", "var.users", "var.users.k",
            "terraform_data.late.output.map", "terraform_data.planned.input.map",
        ],
        patterns: &[
            "{ a = @A }", "{ a = @A, k = @A }", "{ (@S) = @A, b = @N }", "(@B ? @M : @M)", "(@B ? @M : {})", "(@B ? null : @M)", "merge(@M, @M)",
            "merge(@M, @A, @M)", "merge(@L...)", "{ for k, v in @M : k => v if @B }", "{ for v in @L : v => @A }", "{ for v in @L : @S => v... }",
            "tomap(@M)", "transpose(@M)", "zipmap(@L, @L)", r#"zipmap(["a", "k"], [@A, @A])"#, "convert(@M, object({ a = string }))",
        ],
    },
    Kind {
        letter: 'A',
        ends: &["null", "terraform_data.late.output.nothing", "terraform_data.planned.input.nothing"],
        patterns: &[
            "@S", "@S", "@S", "@S", "@N", "@N", "@B", "@L", "@L", "@L", "@L", "@M", "@M", "@L[@I]", "@L[0]", "@M[@S]", "@M.a", "element(@L, @I)",
            "lookup(@M, @S, @A)", r#"lookup(@M, "a")"#, "one(@L)", "try(@A, @A)", "coalesce(@A, @A)", "(@B ? @A : @A)", "jsondecode(@S)",
            "jsondecode(jsonencode(@A))", "jsondecode(trimspace(jsonencode(@A)))", "yamldecode(yamlencode(@A))", "yamldecode(chomp(yamlencode(@A)))",
            "yamldecode(@Y)", "ephemeralasnull(@A)",
        ],
    },
    Kind { letter: 'C', patterns: &[], ends: &[
        r#""10.0.0.0/16""#, r#""10.1.2.3/24""#, r#""192.168.0.0/30""#, r#""0.0.0.0/0""#, r#""255.255.255.0/24""#, r#""10.0.0.1/32""#,
        r#""fd00:fd12:3456:7890::/56""#, r#""2001:db8::1/126""#, r#""010.0.0.0/8""#, r#""10.0.0.0""#, r#""10.0.0.0/33""#,
    ] },
    Kind { letter: 'D', patterns: &[], ends: &[
        r#""YYYY-MM-DD'T'hh:mm:ssZ""#, r#""EEEE, D MMMM YY H:m:s aa ZZZ""#, r#""EEE MMM M h HH AA ZZZZ ZZZZZ""#, r#""'o''clock' '' é""#, r#""YYY""#, r#""'open""#,
    ] },
    Kind { letter: 'E', patterns: &[], ends: &[r#""UTF-8""#, r#""UTF-16LE""#, r#""utf-16be""#, r#""windows-1252""#, r#""ISO-8859-1""#, r#""ISO-8859-15""#] },
    Kind { letter: 'F', patterns: &[], ends: &[
        r#""%s""#, r#""%v""#, r#""%#v""#, r#""<%q>""#, r#""%t""#, r#""%d""#, r#""%8s|""#, r#""%-8.3s|""#, r#""%06v""#, r#""%z""#, r#""100%""#, r#""%[2]s""#,
    ] },
    Kind { letter: 'G', patterns: &[], ends: &[
        r#""%d""#, r#""%+05d""#, r#""% d""#, r#""%-6d|""#, r#""%x""#, r#""%04X""#, r#""%o""#, r#""%b""#, r#""%f""#, r#""%.2f""#, r#""%08.0f""#, r#""%e""#,
        r#""%.1E""#, r#""%g""#, r#""%12G""#, r#""%v""#, r#""%s""#,
    ] },
    Kind { letter: 'P', patterns: &[], ends: &[
        r#""files/a.txt""#, r#""${path.module}/files/b.tftpl""#, r#""files/deep/c.tftpl""#, r#""files/deep/d.tftpl""#, r#""files""#, r#""absent""#,
    ] },
    Kind { letter: 'R', patterns: &[], ends: &[
        r#""[a-z]+""#, r#""\\w+""#, r#""(\\d)(\\d)?""#, r#""(?P<a>\\S+)\\s""#, r#""^.""#, r#""x*""#, r#""\\b.""#, r#""(?i)[^A-F\\W]""#, r#""(a)(?P<b>.)""#,
        r#""[[:alpha:].[]{2}""#, r#""(""#, r#""(?m)$""#, r#""a--b|.$""#,
    ] },
    Kind { letter: 'T', patterns: &[], ends: &[
        r#""2026-03-01T00:04:05Z""#, r#""2024-02-29T23:59:59-08:30""#, r#""1999-12-31T12:00:00.5+01:00""#, r#""2026-03-01T01:04:05+01:00""#,
        r#""2026-02-30T00:00:00Z""#, r#""2026-03-01""#,
    ] },
    Kind { letter: 'U', patterns: &[], ends: &[r#""720h""#, r#""-1h30m""#, r#""1.5s""#, r#""500ms""#, r#""0""#, r#""1d""#] },
    Kind { letter: 'V', patterns: &[], ends: &[
        r#""a,b\n1,2\r\n\n\"x,\"\"y\",\n""#, r#""a""#, r#""a,a\n1,2""#, r#""a,b\n1""#, r#""""#, r#""a\nx\"y""#, r#""b, a\n é ,\"two\nlines\"""#,
    ] },
    Kind { letter: 'W', patterns: &[], ends: &[r#""*""#, r#""**""#, r#""**/*.tftpl""#, r#""deep/*""#, r#""{a,b}.*""#, r#""a.txt""#, r#""*/?.tftpl""#, r#""none/*""#] },
    Kind { letter: 'Y', patterns: &[], ends: &[
        r#""a: [yes, No, 'on', ~, 1.50, -3, +4, 1.2.3, 100m, 1:30]""#, r#""a: &x {b: 1}\nk: {b: 2, <<: *x, c: *x}""#, r#""a: &x {b: 1}\nk: {<<: *x, b: 2}""#,
        r#""- 0x1F\n- 007\n- 1e3\n- 1_000\n- 2026-03-01\n- .5""#, r#""a: |\n  two\n  lines\nk: >-\n  one\n  line""#, r#""1: a\ntrue: b\ny: c""#, r#""a: 1\na: 2""#,
        r#""---\na: 1\n---\nk: 2""#, r##""# only a comment""##, r#""a: !!str 5""#, r#""plain text""#, r#""a: [""#, r#""a:""#,
    ] },
];

fn kind(letter: char) -> &'static Kind {
    KINDS.iter().find(|kind| kind.letter == letter).unwrap()
}

pub fn patterns() -> impl Iterator<Item = &'static str> {
    KINDS.iter().flat_map(|kind| kind.patterns).copied()
}

pub struct Generator<'a> {
    pub dice: Rng,
    /// The functions that the engine does not have.
    pub missing: &'a [&'a str],
}

impl Generator<'_> {
    /// An expression that starts with any pattern.
    pub fn expression(&mut self) -> String {
        let pattern = self.pick(&Vec::from_iter(patterns()));
        let depth = self.dice.usize(..3);
        self.filled(pattern, depth)
    }

    fn pick(&mut self, patterns: &[&'static str]) -> &'static str {
        loop {
            let pattern = *self.dice.choice(patterns).unwrap();
            if !self.missing.iter().any(|name| calls(pattern, name)) {
                return pattern;
            }
        }
    }

    fn filled(&mut self, pattern: &str, depth: usize) -> String {
        let mut pieces = pattern.split('@');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let mut letter = piece.chars().next().unwrap();
            let is_ill_typed = self.dice.u8(..ONE_ILL_TYPED_IN) == 0;
            if is_ill_typed || letter == 'A' && depth == 0 {
                letter = self
                    .dice
                    .choice("SSNBLLMMA".chars().collect::<Vec<_>>())
                    .unwrap();
            }
            let Kind { ends, patterns, .. } = kind(letter);
            let is_end =
                depth == 0 || patterns.is_empty() || self.dice.u8(..4) == 0 && letter != 'A';
            let inner = self.pick(if is_end { ends } else { patterns });
            let inner = self.filled(inner, depth.saturating_sub(1));
            // The steps after it must not become those of a number, an operand or a splat.
            if piece[1..].starts_with(['.', '[']) || text.ends_with(['-', '!']) {
                text += &format!("({inner})");
            } else {
                text += &inner;
            }
            text += &piece[1..];
        }
        text
    }
}

pub fn calls(pattern: &str, function: &str) -> bool {
    let start = format!("{function}(");
    let mut starts = pattern.match_indices(&start);
    starts.any(|(at, _)| !pattern[..at].ends_with(char::is_alphanumeric))
}
