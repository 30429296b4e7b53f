# shellcheck shell=bash
# Completion for bash, and for zsh after bashcompinit. Commands and options come from the program's own --help.

_aclbench() {
    local program=${COMP_WORDS[0]/#\~/$HOME} typed=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local words="" word help module
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help | sed -nE '/^(Subcommands|SUBCOMMANDS):/,/^$/s/^  ([a-z]+) .*/\1/p')"
    elif [[ $previous == --op ]]; then
        words="@ACLBENCH_OPERATOR_NAMES@"
    elif [[ $previous == --backend || $previous == --baseline ]]; then
        words="cpu opencl torch"
        program=$(readlink -f "$(command -v "$program")")
        for module in "${program%/*}"/{modules,../lib/aclbench}/libaclbench-*.so; do
            word=${module##*/libaclbench-}
            [[ -e $module ]] && words+=" ${word%.so}"
        done
    elif [[ ${COMP_WORDS[1]} == new && $COMP_CWORD == 2 ]]; then
        words="opencl cuda plugin python triton"
    else
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
        if [[ $typed == -* ]]; then
            words=$(sed -nE 's/^ +(-[a-z], *)?(--[a-z-]+).*/\2/p' <<<"$help")
        elif [[ $previous =~ ^--[a-z-]+$ ]]; then
            words=$(sed -nE "s/^ +$previous +([a-z]+(\|[a-z]+)+).*/\1/p" <<<"$help" | tr '|' ' ')
        fi
    fi
    # With no match, the shell offers file names.
    COMPREPLY=()
    while read -r word; do
        COMPREPLY+=("$word")
    done < <(compgen -W "$words" -- "$typed")
}

complete -o default -F _aclbench aclbench
