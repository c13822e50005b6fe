#compdef tfsafe
_tfsafe() {
  local command="" index
  local -a with_value=(@OPTIONS_WITH_VALUE@) found
  for ((index = 2; index < CURRENT; index++)); do
    if ((${with_value[(Ie)${words[index]}]})); then
      ((++index == CURRENT)) && { _files; return }
    elif [[ ${words[index]} != -* ]]; then
      command=${words[index]}
      break
    fi
  done
  case $command in
    completions) found=(bash zsh fish) ;;
    add-mask) found=(github azure buildkite) ;;
    secrets | scan | audit | diff) [[ $PREFIX == -* ]] && found=(--json) ;;
    mask | exec) ;;
    *)
      [[ -z $command ]] && found=(@OPTIONS@ @COMMANDS@)
      found+=(${(f)"$(COMP_LINE="${words[1,CURRENT-1]} $PREFIX" command tfsafe 2>/dev/null)"})
      ;;
  esac
  compadd -a found || _files
}
if [[ ${funcstack[1]} == _tfsafe ]]; then
  _tfsafe "$@"
else
  compdef _tfsafe tfsafe
fi
