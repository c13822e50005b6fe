function __tfsafe_complete
    set -l words (commandline -opc)
    set -l command
    set -l is_value false
    for word in $words[2..-1]
        if $is_value
            set is_value false
        else if contains -- $word @OPTIONS_WITH_VALUE@
            set is_value true
        else if not string match -q -- '-*' $word
            set command $word
            break
        end
    end
    $is_value; and return
    switch "$command"
        case completions
            string join \n bash zsh fish
        case add-mask
            string join \n github azure buildkite
        case secrets scan audit diff
            echo --json
        case mask exec
        case '*'
            test -z "$command"; and string join \n -- @OPTIONS@ @COMMANDS@
            env COMP_LINE=(commandline -cp) tfsafe 2>/dev/null
    end
end
complete -c tfsafe -a '(__tfsafe_complete)'
