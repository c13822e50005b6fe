data "external" "login" {
  program = ["cat", "answer.json"]
}

locals {
  word   = sensitive(data.external.login.result.word)
  place  = sensitive({ door = data.external.login.result.door, region = data.external.login.result.region })
  inside = sensitive({ entry = jsondecode(data.external.login.result.document).entry })
}

resource "terraform_data" "app" {
  input = {
    line   = "join ${nonsensitive(local.word)} now"
    place  = nonsensitive(local.place)
    inside = nonsensitive(local.inside.entry)
    title  = jsondecode(data.external.login.result.document).title
    build  = data.external.login.result.build
  }
}
