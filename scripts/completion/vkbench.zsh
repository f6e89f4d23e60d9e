#compdef vkbench
# vkbench itself lists what may come next. Where it lists nothing, offer files.
local -a found=(${(f)"$($words[1] complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if (($#found)); then compadd -a found; else _files; fi
