# shellcheck shell=bash
_tfsafe() {
  local current=${COMP_WORDS[COMP_CWORD]} command="" index word words=""
  for ((index = 1; index < COMP_CWORD; index++)); do
    word=${COMP_WORDS[index]}
    if [[ $word == = || " @OPTIONS_WITH_VALUE@ " == *" $word "* && ${COMP_WORDS[index + 1]} != = ]]; then
      ((++index == COMP_CWORD)) && return
    elif [[ $word != -* ]]; then
      command=$word
      break
    fi
  done
  case $command in
    completions) words="bash zsh fish" ;;
    add-mask) words="github azure buildkite" ;;
    secrets | scan | audit | diff) [[ $current == -* ]] && words=--json ;;
    mask | exec) ;;
    *)
      [[ -z $command ]] && words="@OPTIONS@ @COMMANDS@"
      words+=" $(COMP_LINE=${COMP_LINE:0:COMP_POINT} command tfsafe 2>/dev/null)"
      ;;
  esac
  COMPREPLY=()
  while read -r word; do COMPREPLY+=("$word"); done < <(compgen -W "$words" -- "$current")
}
complete -o default -F _tfsafe tfsafe
for _tfsafe_alias in terraform tofu tf; do
  if [[ $(alias "$_tfsafe_alias" 2>/dev/null) == *tfsafe* ]]; then
    complete -o default -F _tfsafe "$_tfsafe_alias"
  fi
done
unset _tfsafe_alias
