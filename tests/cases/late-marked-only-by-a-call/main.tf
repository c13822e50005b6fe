data "external" "login" {
  program = ["cat", "answer.json"]
}

locals {
  word   = sensitive(data.external.login.result.word)
  place  = sensitive({ door = data.external.login.result.door, region = data.external.login.result.region })
  inside = sensitive(jsondecode(data.external.login.result.document).entry)
}

resource "terraform_data" "app" {
  input = {
    line   = "join ${nonsensitive(local.word)} now"
    place  = nonsensitive(local.place)
    inside = nonsensitive(local.inside)
    build  = data.external.login.result.build
  }
}
