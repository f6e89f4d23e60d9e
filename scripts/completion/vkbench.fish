# vkbench itself lists what may come next. Where it lists nothing, fish offers files.
function __vkbench_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l found ($words[1] complete $words[2..] "$typed" 2>/dev/null)
    set -q found[1]; and printf '%s\n' $found
end
complete -c vkbench -n '__vkbench_complete >/dev/null' -f -a '(__vkbench_complete)'
