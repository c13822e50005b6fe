use super::Setup;

#[test]
fn a_string_under_a_secret_key_is_masked() {
    Setup::default()
        .masks_slowly(r#"  ~ "db_password" = "«old \" one»" -> "«new»" # forces replacement"#)
        .masks_slowly(r#"body = "{\"client_secret\":\"«a\\\"b»\",\"id\":\"x\"}""#)
        .masks_slowly(
            "v = <<-EOT\n    password: «two words» # old\n    user: shop\n    API_TOKEN=«abc»\nEOT",
        )
        .masks(r#"{"values":"db:\n  password: «two words»\n  user: shop\n"}"#)
        .masks("dsn Server=db;Password=«a&b»;User Id=shop and ?token=«abc»&x=1")
        .masks("passwords = [\n  \"«one»\",\n  \"«two»\",\n]\nusers = [\n  \"one\",\n]")
        .masks("private_key = <<-EOT\n    «line one»\nEOT\nnext = \"x\"")
        .masks("v = <<-EOT\n    password: |\n      «line one»\n    user: shop\nEOT")
        .masks(r#"{"password":{"constant_value":"«abc»"},"host":{"constant_value":"db"}}"#);
}

#[test]
fn a_quote_that_never_closes_ends_with_its_json_string() {
    Setup::default()
        .masks_slowly(r#"{"a":"TOKEN='«x7\"Kq9»","mode":"managed","b":"it's"}"#)
        .masks_slowly(r#"[{"a":"run --password '«x7Kq9»"},{"b":"it's"}]"#)
        .masks_slowly(r#"PASSWORD='«x7",Kq9","Zp»' next"#);
}

#[test]
fn the_name_of_a_pair_speaks_for_its_value() {
    Setup::default()
        .masks("+ {\n  + name  = \"DB_PASSWORD\"\n  + value = \"«abc»\"\n  },\n+ {\n  + value = \"def\"\n  },")
        .masks("v = <<-EOT\n    - name: API_TOKEN\n      value: «abc»\n    - name: HOST\n      value: db\nEOT")
        .masks(r#"a = "[{\"name\":\"DB_PASSWORD\",\"value\":\"«abc»\"}]""#);
}

#[test]
fn well_known_shapes_are_masked() {
    let token = ["ghp", "_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].concat();
    Setup::default()
        .masks_slowly(&format!("using «{token}»."))
        .masks_slowly("at postgres://shop:«p/w@ss»@db:5432/x and https://a.example:8443/u@b")
        .masks_slowly("> Authorization: Basic «dXNlcg==»\n")
        .masks(r#"["curl" "-H" "Authorization: Bearer «abc»" "x"]"#)
        .masks("-----BEGIN PRIVATE KEY-----\n  + «MC4CAQAw»\n  + «Ag==»\n-----END PRIVATE KEY-----\nnext")
        .masks(r#"k = "-----BEGIN PRIVATE KEY-----\n«MC4CAQAw»\n«Ag==»\n-----END PRIVATE KEY-----\n""#)
        .masks("it must start with -----BEGIN PRIVATE KEY----- and does not\nnext");
}

#[test]
fn talk_of_secrets_is_left_alone() {
    Setup::default().masks(
        r#"random_password.password: Creating...
aws_secretsmanager_secret.secret: Refreshing state... [id=arn:aws:secretsmanager:eu:1:secret:db-Ab3dEf]
data.vault_token.token: Read complete after 0s
│ Error: invalid token: expired, could not get secret: not found
│    3:   password = var.db_password
│    4:   token    = "${var.prefix}-x"
│    5:   password = random_password.Db2.result
  + password      = (sensitive value)
  + token         = (known after apply)
  + secret        = "shop-db-credentials"
  + authorization = "AWS_IAM"
  + http_tokens   = "required"
  + api_key       = ""
  + credentials   = "keys/deploy.json"
  + token         = "true"
  + v = <<-EOT
        secretKey: password
        existingSecret: shop
        password: "{{ .Values.password }}"
        token: ${TOKEN}
        url: docker://nginx:1.2@sha256:abc
        secret:
          secretName: tls
    EOT
Password: 
{"type":["object",{"password":"string"}],"sensitive_values":{"password":true}}"#,
    );
}

#[test]
fn no_guess_leaves_unknown_values_and_still_masks_ordinary_ones_in_place() {
    let mut setup = Setup::default().and("login", "admin");
    setup.makes_no_guess = true;
    setup.masks("password = \"abc\"\ntoken = \"«admin»\"\nhttps://u:abc@db");
}

#[test]
fn other_ways_to_write_a_name_and_a_value() {
    Setup::default()
        .masks("<ns:Password>«Yk4vT8nQz2Lm»</ns:Password> <ns:User>shop</ns:User>")
        .masks(r#"<property name="password">«marigold»</property>"#)
        .masks(r#"cty.Value{"password":cty.StringVal("«marigold»"), "name":cty.StringVal("shop")}"#)
        .masks("mysql -h db -p«marigold» shop; curl -u ann:«marigold» a.test; mkdir -p a; setup --password «marigold»")
        .masks(".password: was cty.StringVal(\"«marigold»\"), but\nnow cty.StringVal(\"«primrose»\").")
        .masks(r#".env["DB_PASSWORD"]: was null, but now cty.StringVal("«marigold»")."#)
        .masks("CREATE USER a PASSWORD '«marigold»'; net user a -Password «marigold»")
        .masks("CI_JOB_JWT_V2=«Zx8vT8nQz2LmAaBb»")
        .masks(r#"password = "«terraform-2026»""#)
.masks(r#"seed_phrase = "«quiet walnut lantern»""#)
        .masks(r#"a = "«s.Wk4vT8nQz2LmAaBbCcDdEeFf»""#)
        .masks(r#""checksum/secret" = "0c1d2e3f4a5b6c7d8e9f0a1b2c3d4e5f""#)
        .masks(r#"name = "ssh-key-0c1d2e3f4a5b6c7d8e9f0a1b2c3d4e5f""#)
        .masks(r#"client_token = "terraform-20261226082330160100000002""#);
}
