#compdef vkbench
# vkbench itself lists what may come next. Where it lists nothing, offer files.
local -a found=(${(f)"$(${~words[1]} complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if (($#found)); then compadd -M 'm:{a-z}={A-Z}' -a found; else _files; fi
