//! The rules, each with its examples.

use std::ops::Range;

use super::cues::{CALL, COLON, Cues, FLAG, KEYWORD, LONG, NAME, PREFIX, SLASH};
use super::scan::Word;
use super::{assignment, blocks, commands, connections, tokens};

pub struct Rule {
    /// What it finds, as `doctor --redact` calls it.
    pub name: &'static str,
    /// It sees only the words with one of these.
    pub cues: Cues,
    /// The secret that this word starts or announces.
    pub find: fn(&Word) -> Option<Range<usize>>,
    /// What stands between ‹ and › is masked. So that scanners see no leak here, `¦` splits a
    /// token, and `§` stands for 16 random hexadecimal digits.
    #[cfg(test)]
    masked: &'static [&'static str],
    #[cfg(test)]
    kept: &'static [&'static str],
}

pub const PRIVATE: &str = "private text";
/// Its rule reads lines, not words.
pub const IN_MANIFEST: &str = "Kubernetes Secret";

/// The first that finds a secret at a word has it.
pub const RULES: &[Rule] = &[
    Rule {
        name: PRIVATE,
        cues: KEYWORD,
        find: blocks::private_span,
        #[cfg(test)]
        masked: &[
            "see ‹<private>my\ndiagnosis</PRIVATE>› now",
            "see ‹<private>never closed›",
            "‹<private>a <private>b</private> c</private>› d ‹<Private >e</ private >› f",
            "a ‹<private>b <PRIVATE why='c'>d</private> never closed›",
            "‹<private reason=\"hr\">a</private>› b ‹<private\n  to = ann>never closed›",
            "‹< private >a</private\n>› b ‹<private note>c</private>› d",
            "‹<private>ssh -i <private key></private>› b",
        ],
        #[cfg(test)]
        kept: &[
            "a private method",
            "ssh -i <private key> <private-ip>, <private/> <privateer> PKey<Private>",
            "if n < private && m > 0",
        ],
    },
    Rule {
        name: "private key",
        cues: FLAG,
        find: blocks::private_key,
        #[cfg(test)]
        masked: &[
            "‹-----BEGIN RSA PRIV¦ATE KEY-----\nMIIE§\n-----END RSA PRIVATE KEY-----› ok",
            "KEY=‹-----BEGIN PGP PRIV¦ATE KEY BLOCK-----\n\nlQ§›",
        ],
        #[cfg(test)]
        kept: &[
            "-----BEGIN PUBLIC KEY-----\nMIIB§",
            "it starts with `-----BEGIN PRIV¦ATE KEY-----` and is long",
        ],
    },
    Rule {
        name: "token",
        cues: PREFIX | LONG,
        find: tokens::with_prefix,
        #[cfg(test)]
        masked: &[
            "‹sk-ant-¦api03-§_§›",
            "old_‹ghp_§§›, a%20‹glrt-§§› and \\n‹hvs.§§›",
            "https://hooks.slack.com/services/‹T01/B02/§›",
        ],
        #[cfg(test)]
        kept: &[
            "sk-loading-spinner-wrapper task-§ npm_config_registry hf_hub_download",
            "sk-ant-api03-xxxxxxxxxxxxxxxx cache-key-§§ pk_live_§§",
            "commit §§01234567, sha256:§§§§",
        ],
    },
    Rule {
        name: "token",
        cues: LONG,
        find: tokens::with_layout,
        #[cfg(test)]
        masked: &[
            "‹eyJ¦hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln›.",
            "‹abc8Q¦~§.§›",
            "‹§.atlasv1.§§§›",
            "‹MTA§x9Qz1.Gh3kPq.§§›",
            "/‹bot123456789:AA§§›/getMe",
            "‹s.§Zq8Lm2Xw› ‹SK§§› ‹§§-us12›",
        ],
        #[cfg(test)]
        kept: &["s.replaceAllOccurrencesNow", "1700000000:Accepted", "application.§.js"],
    },
    Rule {
        name: "password in an address",
        cues: COLON,
        find: connections::in_address,
        #[cfg(test)]
        masked: &[
            "postgres://app:‹p@ss:w0rd›@db/shop",
            "postgres://app:‹x7$(Qm2vLp9›@db/shop",
            "postgres://app:‹hunter/2x›@db/shop redis://:‹pw›@cache",
            "https://‹§§›@example.com/team",
            "app:‹hunter2›@tcp(db:3306)/shop",
            "jdbc:oracle:thin:scott/‹tiger›@db",
            "db:5432:shop:app:‹hunter2›",
        ],
        #[cfg(test)]
        kept: &[
            "https://example.com/a:b@c git@github.com:a/b.git ssh://git@host:22/a",
            "http://localhost:3000/users/ann@example.com",
            "postgres://user:password@host postgres://app:${DB_PASSWORD}@db mysql://a:<pw>@db",
        ],
    },
    Rule {
        name: "password in a command",
        cues: FLAG,
        find: commands::after_flag,
        #[cfg(test)]
        masked: &[
            "curl -s \\\n  -u admin:‹opensesame› example.com",
            "mysql -uroot -p‹hunter2› shop",
            "sshpass -p '‹open sesame›' ssh -p 2222 db",
            "docker login -u me -p ‹hunter2›; redis-cli -a ‹hunter2› ping",
        ],
        #[cfg(test)]
        kept: &[
            "mysql --port=3306 -p shop",
            "docker run --name mysql -p3306:3306 -u 1000:1000 image",
            "gh auth login && mkdir -p build2",
            "curl -u \"$USER:$TOKEN\" example.com",
        ],
    },
    Rule {
        name: "password in a command",
        cues: KEYWORD,
        find: commands::in_shell,
        #[cfg(test)]
        masked: &[
            "echo '‹hunter2›' | sudo -S ls",
            "htpasswd -bc users ann ‹hunter2›",
            "vault operator unseal ‹q/§+Zk§=›",
        ],
        #[cfg(test)]
        kept: &["echo $TOKEN | docker login --password-stdin", "htpasswd -c users ann2"],
    },
    Rule {
        name: "password in SQL",
        cues: KEYWORD,
        find: commands::in_sql,
        #[cfg(test)]
        masked: &[
            "CREATE USER ann IDENTIFIED BY '‹sesame›';",
            "alter user ann identified with sha2 by '‹hunter2›'",
        ],
        #[cfg(test)]
        kept: &["rows are identified by `uuid4`"],
    },
    Rule {
        name: "password in a call",
        cues: CALL,
        find: commands::in_call,
        #[cfg(test)]
        masked: &["smtp.login('ann', '‹hunter2›')", "get(url, auth=(\"ann\", \"‹Tr0ub4dor&3›\"))"],
        #[cfg(test)]
        kept: &["login(user, password)", "socket.connect(80, '10.0.0.1')"],
    },
    Rule {
        name: "password after a user",
        cues: SLASH,
        find: commands::after_user,
        #[cfg(test)]
        masked: &["log in with ann@example.com / ‹Winter2024!›"],
        #[cfg(test)]
        kept: &["login / logout", "width / Scale2x"],
    },
    Rule {
        name: "named secret",
        cues: NAME,
        find: assignment::named_value,
        #[cfg(test)]
        masked: &[
            // Settings
            "password: ‹P@ssw0rd123›",
            "DB_PASSWORD: ‹Correct.Horse.9›",
            "password: ‹correcthorse›\nport: 1",
            "password: >-\n  ‹Tr0ub4dor&3›",
            "secret_key_base: ‹§§›",
            "- name: DB_PASSWORD\n  value: ‹hunter2›",
            r#"{"api_key": "‹hunter two›", "auth": "‹YW5uOmh1bnRlcjI=›"}"#,
            r#"-d "{\"password\":\"‹hunter2›\"}""#,
            "export PGPASSWORD=‹correcthorse› APP_KEY=‹base64:§§=› BILLING_KEY=‹§›",
            "PASSWORD = ‹hunterhunter›",
            "TOKEN_PROD=‹§› ${DB_PASS:-‹hunter2›}",
            "Server=db;Pwd=‹hunter2xyz›;User Id=sa;AccountKey=‹§§==›;",
            "<password>‹sesame›</password> <add key=\"ApiKey\" value=\"‹§›\"/>",
            "//registry/:_authToken=‹§›",
            "machine db login ann password ‹hunter2›",
            "DB_PASSWORD='‹x7$(Qm2#vLp9›' API_SECRET=‹a${Zk9}x!2Lp› pwd: \"‹#{9kLm2}pQ›\"",
            "password: ‹$(Tq8!zW2m›\nsecret: '‹k9${{Zq7x›', the password is ‹Hq4#{x2Vb›",
            "Unseal Key 1: ‹q/§+Zk§=›\nRecovery Key 12: ‹/§Zk§›\nPassword #2: ‹hunter2›",
            "/weather?q=Oslo&appid=‹§§›&units=metric OWM_APPID=‹§§›",
            "MNEMONIC=‹vault enter sample ripple oak tiger lunar empty cable mango shrimp verb› ./deploy",
            "WALLET_SEED_PHRASE=\"‹vault enter sample ripple oak tiger lunar empty cable mango fog verb›\"",
            "fromMnemonic('‹zoo enter sample ripple oak tiger lunar empty cable mango fog verb›')",
            "my recovery phrase is ‹zoo enter sample ripple oak tiger lunar empty cable mango fog verb›.",
            "API_TOKEN=‹swordfish› REDIS_AUTH=‹swordfish› PROXY_PASS=‹hunter2› db_pass = ‹blue_fox7›",
            "api token: ‹blue-falcon-77›, token: ‹k3j4-9xq2-77ab›, password = \"‹+Zk9x2Lp+›\"",
            // Code
            "apiKey := \"‹a1b2c3d4›\"",
            "'client_secret' => '‹s3cr3t-value›',",
            "const TOKEN: &str = \"‹§›\"; var password string = \"‹hunter2›\"",
            "config[\"password\"] = '‹sesame›'",
            "jwtKey = []byte(\"‹k3y-of-mine›\")",
            "define('DB_PASSWORD', '‹hunter2›'); user.setPassword(\"‹hunter2›\")",
            "process.env.JWT_SECRET || '‹sh4red-one›'",
            "ALTER ROLE app WITH PASSWORD '‹sesame›';",
            // Commands and requests
            "deploy --token ‹a1b2c3d4› --password ‹sesame› --api-key=‹§›",
            "/cb?token=‹hunter›&a=1&sig=‹§%3D›",
            "-H 'Authorization: Bearer ‹abc.def-123›' -H \"X-Api-Key: ‹§›\"",
            "Authorization: Basic ‹dXNlcjpwYXNz›",
            "Cookie: ‹theme=dark; sid=§; id=§›",
            // Prose
            "my password is ‹hunter2›, and the password is \"‹correct horse›\"",
            "The password for the staging database is ‹Summer2024!›",
            "use ‹Tr0ub4dor&3› as the password",
            "with the token ‹§›. The API key for prod: ‹§›",
            "the passphrase is ‹correct horse battery staple›, PIN: ‹4821›",
            "**Password:** `‹hunter2›`",
            "пароль: ‹hunter2›, Пароль от базы — ‹Zima2024›",
            "密码：‹hunter2›，数据库密码是‹abc12345›。パスワードは‹sakura99›です",
            "비밀번호는 ‹hunter2›입니다",
            "Passwort: ‹Sommer2024›. Das Kennwort lautet ‹Herbst#7x›",
            "la contraseña es ‹Verano24›; mot de passe : ‹Soleil24›; a senha é ‹Praia24›",
        ],
        #[cfg(test)]
        kept: &[
            "credentials: \"include\", api_key=api_key, password=password)",
            "password: string; token: Option<String>, secret: Uint8Array",
            "password = getpass(\"Password: \"); token = self.tokens[0]",
            "secret = cfg.oauth2.secret",
            "apiKey: process.env.API_KEY, token = oauth2_token",
            "TOKEN=$CI_TOKEN PASSWORD=\"${DB_PASS}\" secret: ${{ secrets.NPM }} 密码",
            "PASSWORD=$(cat file) PASSWORD=\"$(< /run/pw)\" TOKEN=$(./bin/s3-token --raw)",
            "PASSWORD=\"$(pass show \"$1\")\" SECRET=app-$(date +%s) PASSWORD=$((RANDOM*2))",
            "password: '${DB_PASSWORD}', password: ${var.db2.pass}, secret=${A}_${B2}-v2",
            "password: \"#{ENV['PW']}\", password: `${user}:${pw2}`, token: {{.Values.apiToken}}",
            "PASSWORD=${1} PASSWORD=${PW:?unset} PASSWORD=${LINE#*=} PASSWORD=$(DB_PASS) PASSWORD=\\${X}",
            "password: ${dbPwd}, password: '#{DbPw}#', pwd: ${s3.a1b2.id} PASSWORD=`cat file`",
            "my_pass = ConstFold2(tree); token = tokens2[0]; DEFAULT_TOKEN=ethereum",
            "password=$(Get-Secret db) password=pre${x} password=${env:DB_PW} password=${creds[0]}",
            r#"Set("Authorization", "Bearer "+os.Getenv("API_TOKEN"))"#,
            r#"url = "/cb?token="+tok2+"&a=1"; h = 'Bearer '.$jwt2.'x'; "password="+cfg.Pw2"#,
            r#"{"Authorization": "Bearer "+t2, "b": "Basic "+b64(pw)}; 'password='||pw2||';'"#,
            "GORELEASER_FORCE_TOKEN=github CI_TOKEN=gitlab USE_API_KEY=sometimes --auth=kerberos",
            "first_pass = compile_v2(tree)\ndce_pass = inline_v2\nsecondPass: blur9x9, low_pass=2000hz",
            "password = derive_v2(seed); secret = loadKeyV2(path); token = b64decode(raw)",
            "token = lexer_v2.next(); password = md5sum(x); bypass=cache2x compass: north42",
            "design token: color-primary-500, token: spacing.2xl, colorToken = \"blue500\"",
            "the token is font-size-h1; { token: '--surface-100' } eos_token=\"<|im_end|>\"",
            "appid=730 app_id=§§ seed=12345678 seed: users2; key 1: name",
            "token: the parser reads each word and then moves past every space that comes next",
            "API_KEY=your-api-key-here password: <password> token=xxxxxxxx password: ********",
            "PWD=/home/ann2 password_file: /run/secrets/db private_key: certs/server.pem",
            "max_tokens=4096 token_count: 123456 password_min_length = 12 SORT_KEY=created_at",
            "public_key: §§ cache_key = \"§\" key: user-§",
            "\"password\": \"Password must be 8 characters\"",
            "fields = [\"password\", \"address1\"]",
            "{ token: \"identifier\" } --- PASS: TestLogin2",
            "the token: it expires too early; the token refreshInterceptorFactory",
            "the password is wrong. The password is hashed with argon2id.",
            "The password is incorrect.",
            "the password bug is PROJ-1234, and the token fix is 3f2a9c1",
            "Das Passwort ist abgelaufen. пароль: неверный 密码不能为空",
            "my password manager is KeePass2; \"showPassword\": \"Show\"; pin = GPIO17",
            "pass the --password flag, or Authorization: Bearer <token>",
        ],
    },
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::redact::{MASK, Redacted, mask};

    fn written_out(example: &str) -> String {
        example.replace(['‹', '›', '¦'], "").replace('§', "7b3f90c1e5d2a846")
    }

    fn with_masks(example: &str) -> String {
        let pieces: Vec<&str> = example.split(['‹', '›']).step_by(2).collect();
        written_out(&pieces.join(MASK))
    }

    #[test]
    fn each_rule_masks_its_examples() {
        let mut wrong = Vec::new();
        for rule in RULES {
            for example in rule.masked {
                match mask(&written_out(example)) {
                    Some(masked)
                        if masked.text == with_masks(example)
                            && masked.secrets.iter().any(|secret| secret.rule == rule.name) => {}
                    other => wrong.push((example, other.map(|masked| masked.text))),
                }
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn the_values_of_a_kubernetes_secret_are_masked_and_no_others() {
        for example in [
            "kind: Secret\nmetadata:\n  name: db\ndata:\n  user: ‹YWRtaW4=›\n  url: \"‹cGc6Ly8=›\" # a\ntype: Opaque",
            "data:\n  a.b: ‹eA==›\nkind: Secret\n---\ndata:\n  mode: fast\nkind: ConfigMap",
            "kind: Secret\nstringData:\n  conf: |\n    ‹a: b›\n    ‹c›\n  b: {{ .Values.b }}\n  c: ${C}",
            "items:\n- data:\n    a: b\n  kind: ConfigMap\n- data:\n    a: ‹eA==›\n  kind: Secret",
            "s.yaml\n     9\tkind: Secret\n    10\tdata:\n    11\t  a: ‹eA==›\n    12\ttype: Opaque",
            "{\n  \"data\": {\n    \"a\": \"‹eA==›\",\n    \"b\": \"‹eQ==›\"\n  },\n  \"kind\": \"Secret\"\n}",
            r#"{"data":{"a":"‹eA==›","b":"‹x,y›"},"kind":"Secret","metadata":{"name":"db"}}"#,
            "kind: Secret\nstringData: {a: ‹one›, b: '‹two›'}",
            "kubectl create secret generic db \\\n --from-literal=a=‹one› --from-literal b='‹t o›' --from-literal=c=$C",
            r#"kubectl patch secret db -p '{"stringData":{"a":"‹one›"}}'"#,
            "kind: ExternalSecret\nspec:\n  data:\n    a: b\nkubectl create configmap c --from-literal=a=b",
        ] {
            let redacted = Redacted::new(&written_out(example));
            assert_eq!(*redacted, with_masks(example));
            assert_eq!(Redacted::new(&redacted), redacted);
        }
    }

    #[test]
    fn each_rule_leaves_its_look_alikes_alone() {
        let mut altered = Vec::new();
        for example in RULES.iter().flat_map(|rule| rule.kept) {
            let redacted = Redacted::new(&written_out(example));
            if *redacted != written_out(example) {
                altered.push(redacted);
            }
        }
        assert!(altered.is_empty(), "{altered:#?}");
    }
}
