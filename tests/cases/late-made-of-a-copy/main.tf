variable "word" {
  sensitive = true
  default   = "copper-lantern-maple"
}

data "null_data_source" "copy" {
  inputs = { word = var.word }
}

resource "terraform_data" "app" {
  input = "--join ${upper(data.null_data_source.copy.outputs.word)} --verbose"

  # The plan must go out before the state is saved.
  provisioner "local-exec" {
    command = "sleep 2"
  }
}
