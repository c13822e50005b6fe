terraform {
  required_providers {
    helm = { source = "hashicorp/helm", version = "~> 3.1" }
  }
}

variable "db_password" {
  type      = string
  sensitive = true
}

# The provider copies `values` into `metadata`, which is not sensitive.
resource "helm_release" "shop" {
  name   = "tfsafe-example"
  chart  = "./chart"
  wait   = false
  values = [yamlencode({ database = { password = var.db_password } })]
}
