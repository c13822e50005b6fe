//! Programs and statements that take a password with no key beside it.

use super::Examples;

#[derive(Clone, Copy, PartialEq)]
pub enum Argument {
    /// `-pX`. After a space comes something else.
    Attached,
    /// `-p X` or `-pX`.
    Following,
    /// `-u user:X`.
    AfterUser,
}
use Argument::*;

/// Programs, their flags, and where the password stands.
#[rustfmt::skip]
pub const PASSWORD_FLAGS: &[(&str, &str, Argument, Examples)] = &[
    ("mariadb mariadb-dump mysql mysqladmin mysqldump", "-p", Attached, ["mysql -p«marigold» shop", "mysql -p shop"]),
    ("curl", "-u --user --proxy-user", AfterUser, ["curl -u ann:«marigold»", "curl -u ann"]),
    ("mongodump mongosh sshpass", "-p", Following, ["sshpass -p «marigold» ssh a", "sshpass -f marigold"]),
    ("redis-cli valkey-cli", "-a", Following, ["redis-cli -a «marigold»", "redis-cli -h marigold"]),
    ("sqlcmd", "-P", Following, ["sqlcmd -P «marigold»", "sqlcmd -U marigold"]),
    ("ldapmodify ldapsearch", "-w", Following, ["ldapsearch -w «marigold»", "ldapsearch -W"]),
    ("keytool", "-keypass -storepass", Following, ["keytool -storepass «marigold»", "keytool -alias marigold"]),
    // Of docker, podman, helm, az and oc.
    ("login", "-p", Following, ["docker login -p «marigold»", "docker login -p $token"]),
];

/// Whether an item of a command's list, which follows `flag`, may be a password for one of those programs.
pub fn is_password_argument(flag: &str, item: &str) -> bool {
    PASSWORD_FLAGS.iter().any(|(_, flags, argument, _)| {
        flags.split(' ').any(|own| match argument {
            Attached => item.starts_with(own) && !item.contains(' '),
            Following => own == flag,
            AfterUser => own == flag && item.contains(':'),
        })
    })
}

/// A text that gives the statement away, and an expression whose one group that matches is the password.
#[rustfmt::skip]
pub const PASSWORD_PHRASES: &[(&str, &str, Examples)] = &[
    ("IDENTIFIED ", IDENTIFIED_BY, ["CREATE USER a IDENTIFIED BY '«mari gold»';", "CREATE USER a IDENTIFIED BY '$pw';"]),
    ("identified ", IDENTIFIED_BY, ["alter user a identified with b by '«marigold»'", "it is identified by its name"]),
    ("chpasswd", r#"[a-z_][\w.-]*:([^\s'"]+)\n?['"]? *\| *(?:sudo )?[/a-z]*chpasswd|chpasswd *<<< *['"]?[\w.-]+:([^\s'"]+)"#,
        ["echo 'ann:«marigold»' | chpasswd", "echo \"ann:$word\" | chpasswd"]),
    ("passwd --stdin", r#"echo +['"]?([^\s'"]+)['"]? *\| *(?:sudo )?passwd --stdin"#, ["echo «marigold» | passwd --stdin", "echo $word | passwd --stdin"]),
    ("requirepass ", r#"requirepass +['"]?([^\s'"]+)"#, ["requirepass «marigold»", "set requirepass to a value"]),
    ("masterauth ", r#"masterauth +['"]?([^\s'"]+)"#, ["masterauth \"«marigold»\"", "masterauth ${WORD}"]),
    // A netrc file, on one line or several.
    ("machine ", r#"machine +\S+[\s+-]+(?:login +\S+[\s+-]+)?password +([^\s"]+)"#,
        ["machine a.example\n  login ann\n  password «marigold»", "the machine needs a password first"]),
    ("default login ", r#"default login +\S+ +password +([^\s"]+)"#, ["default login ann password «marigold»", "default login has no password yet"]),
];

const IDENTIFIED_BY: &str = r#"(?i:identified (?:with \w+ )?by) +(?:'([^'\n]+)'|"([^"\n]+)")"#;
