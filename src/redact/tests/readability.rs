use serde_json::json;

use super::{Setup, knowing};

#[test]
fn ordinary_values_are_masked_only_under_their_name_or_a_secret_key() {
    Setup::default().and("login", "admin").and("slot", "1").and("flag", true).and("blank", "").and("verb", "destroy").masks(
        "  # a.admin will be destroyed\n  + login = \"«admin»\"\n  + password = \"«1»\"\n  + slot = «1»\n  \
         + flag = «true»\n  + role = \"admin\"\n  + use_token = true\nPlan: 1 to add, 0 to change, 1 to destroy.",
    );
}

#[test]
fn a_public_word_is_ordinary() {
    let text = "image = \"larch:16\"\nseed = \"«larch»\"";
    knowing("larch").in_the_open("larch:16").masks(text);
    knowing("larch").masks("image = \"«larch»:16\"");
}

#[test]
fn short_secrets_and_numbers_are_whole_words() {
    knowing("k7Qz").masks_slowly("«k7Qz» ak7Qz k7Qzb k7 Qz (\\n«k7Qz»)");
    knowing(json!(48213))
        .masks_slowly("«48213», 148213 482131 1.48213 48213.5 48-213 a48213f «48213».");
}

#[test]
fn a_secret_is_not_found_across_spaces_that_it_lacks() {
    knowing("sunshine").masks("sun shine, sun-shine");
}

#[test]
fn the_harmless_and_public_parts_of_a_sensitive_object_stay_readable() {
    let object =
        json!({"password": "marigold", "region": "eu-west-1", "port": 5432, "flavour": "mint"});
    knowing(object)
        .in_the_open("mint-tea")
        .masks("«marigold» in eu-west-1:5432, mint\nregion = \"eu-west-1\"");
}

#[test]
fn any_other_part_may_be_the_secret() {
    knowing(json!({"alice": "marigold", "region": "north"})).masks("«marigold» «north»");
    knowing(r#"{"foo":"SECRET"}"#).masks("foo «SECRET»");
}

#[test]
fn a_copy_of_a_document_keeps_its_keys() {
    knowing("db:\n  user: shop-rw\n  password: marigold\nreplicas: 2\n")
        .masks("+ a = <<-EOT\n    db:\n      user: «shop-rw»\n      password: «marigold»\n    replicas: «2»\nEOT")
        .masks("+ a = jsonencode(\n  {\n    + db = {\n      + user = \"«shop-rw»\"\n    }\n    + replicas = 2\n  }\n)")
        .masks("+ b = <<-EOT\n    replicas: 2\nEOT");
}

#[test]
fn a_public_half_that_shares_bytes_with_the_private_key_stays_readable() {
    let (shared, private) = (
        "u7Vq3XkLm9Pz2RtYb8Nw4HcJd6Fs1GaE",
        "Ko5iW0xZr3Tn7ByQe9Mv2LpUh4Cg8DjS",
    );
    let key = format!(
        "-----BEGIN RSA PRIVATE KEY-----\n{shared}\n{private}\nAg==\n-----END RSA PRIVATE KEY-----\n"
    );
    knowing(key)
        .masks(&format!("-----BEGIN CERTIFICATE-----\nMIIB\n{shared}\n-----END CERTIFICATE-----\n"))
        .masks(&format!("ssh-rsa AAAAB3{shared}xyz"))
        .masks(&format!("-----BEGIN RSA PRIVATE KEY-----\n«{shared}»\n«{private}»\n«Ag==»\n-----END RSA PRIVATE KEY-----"))
        .masks(&format!("12:00 «{shared}»\n12:01 «{private}»\n"));
}

#[test]
fn a_piece_is_not_a_name_that_the_configuration_uses() {
    knowing("Xq7!-northern-warehouse")
        .in_the_open("northern-warehouse-logs")
        .masks("northern-warehouse-logs");
}

#[test]
fn only_the_value_is_masked() {
    knowing("c1Xw-93kd-Lm")
        .masks(r#"value = "Bearer «c1Xw-93kd-Lm»""#)
        .masks(r#"token = "Bearer «c1Xw-93kd-Lm»""#);
}

#[test]
fn a_region_inside_a_secret_stays_readable_elsewhere() {
    knowing("eu-west-1_Zx8vT8nQz2Lm")
        .masks("«eu-west-1_Zx8vT8nQz2Lm» in db.eu-west-1.example.test, cut to «Zx8vT8nQz2Lm»");
}
