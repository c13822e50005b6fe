variable "revision" {
  type    = number
  default = 1
}

resource "random_shuffle" "zones" {
  input = ["north"]
}

resource "terraform_data" "build" {
  input = var.revision
}

resource "terraform_data" "app" {
  triggers_replace = jsonencode(try(random_shuffle.zones.result[0], "") == "north" ? {
    build    = terraform_data.build.output
    replicas = var.revision
  } : null)
}
