terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 3.1" }
  }
}

variable "environment" {
  type      = map(string)
  sensitive = true
}

resource "kubernetes_pod_v1" "worker" {
  metadata {
    name = "tfsafe-example"
  }

  spec {
    container {
      name  = "worker"
      image = "worker:1"

      # `nonsensitive` keeps the block readable, and makes its values visible too.
      dynamic "env" {
        for_each = nonsensitive(var.environment)
        content {
          name  = env.key
          value = env.value
        }
      }
    }
  }
}
