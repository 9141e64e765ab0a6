# shellcheck shell=bash
# Completion for syncronctl. It learns the verbs and options from the program's own help.

# The next word of each verb that the help lists, after the words in $2.
_syncronctl_verbs() {
	sed -n "s/^  $2\([a-z][a-z-]*\) .*/\1/p" <<<"$1"
}

# From the daemon's table, or else from the configuration.
_syncronctl_jobs() {
	local table

	if table=$("$@" status 2>/dev/null); then
		sed -n '/^JOB  /,/^$/{ /^JOB  /d; s/ .*//p; }' <<<"$table"
	else
		"$@" graph --json 2>/dev/null | sed -n 's/^ *"name": "\(.*\)",\{0,1\}$/\1/p'
	fi
}

# The placeholder of an option that takes a value, such as FILE.
_syncronctl_placeholder() {
	[[ $2 =~ ^-[-a-z]+$ && $1 =~ $'\n  '(-., )?$2(, --[a-z]+)?\ ([^ ]+) ]] &&
		placeholder=${BASH_REMATCH[3]}
}

_syncronctl() {
	local program=("${1/#\~/$HOME}") current=$2 verb=() help usage word option placeholder i
	local candidates=

	help=$("${program[0]}" --help 2>/dev/null) || return
	for ((i = 1; i < COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if [[ $option ]]; then
			# Bash splits --config=FILE into three words.
			[[ $word == = ]] && continue
			[[ $option =~ ^(-c|-s|--config|--socket)$ ]] &&
				program+=("$option" "${word/#\~/$HOME}")
			option=
		elif _syncronctl_placeholder "$help" "$word"; then
			option=$word
		elif [[ $word != -* && ${help%%$'\n'*} == *" VERB "* ]]; then
			verb+=("$word")
			help=$("${program[0]}" "${verb[@]}" --help 2>/dev/null) || return
		fi
	done

	usage=${help%%$'\n'*}
	if [[ $option ]]; then
		[[ $placeholder =~ FILE|SOCKET ]] && compopt -o default 2>/dev/null
		[[ $placeholder == *"|"* ]] && candidates=${placeholder//|/$'\n'}
	elif [[ $current == -* ]]; then
		candidates=$(sed -n 's/^  \(-., \)\{0,1\}\(--[a-z][a-z-]*\).*/\2/p' <<<"$help")
	elif [[ $usage == *" VERB "* ]]; then
		[[ ${verb[0]} == help ]] && verb=("${verb[@]:1}")
		candidates=$(_syncronctl_verbs "$help" "${verb[*]}${verb[0]:+ }")
	elif [[ $usage == *JOB* ]]; then
		candidates=$(_syncronctl_jobs "${program[@]}")
	elif [[ $usage == *FILE* ]]; then
		compopt -o default 2>/dev/null
	fi

	# Not `compgen -W`, which would expand what it is given.
	mapfile -t COMPREPLY < <(PREFIX=$current awk \
		'$0 != "" && substr($0, 1, length(ENVIRON["PREFIX"])) == ENVIRON["PREFIX"] && !seen[$0]++' \
		<<<"$candidates")
}

complete -F _syncronctl syncronctl
