terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 3.1" }
  }
}

variable "webhook" {
  type      = string
  sensitive = true
}

# The provider copies `manifest` into `object`, which is not sensitive.
resource "kubernetes_manifest" "alerts" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "tfsafe-example", namespace = "default" }
    data       = { channel = "on-call", webhook = var.webhook }
  }
}
