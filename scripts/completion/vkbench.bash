# shellcheck shell=bash
# vkbench itself lists what may come next. Where it lists nothing, bash offers files.
_vkbench() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _vkbench vkbench
