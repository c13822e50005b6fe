name: Set up tfsafe
description: Installs tfsafe, which runs Terraform or OpenTofu with secrets masked in its output.
inputs:
  version:
    description: The release to install, such as 0.3.0.
    required: true
  sha256:
    description: The checksum of this runner's archive. By default, the one published beside it.
    default: ""
  shim:
    description: terraform, tofu or both, to put tfsafe on PATH under those names too.
    default: ""
  repository:
    description: The repository that has the releases. By default, the one that this action comes from.
    default: ""
  token:
    description: A token that can read that repository's contents. Only a private repository needs one.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
      env:
        VERSION: ${{ inputs.version }}
        SHA256: ${{ inputs.sha256 }}
        SHIM: ${{ inputs.shim }}
        REPOSITORY: ${{ inputs.repository || github.action_repository || github.repository }}
        TFSAFE_INSTALL_TOKEN: ${{ inputs.token }}
