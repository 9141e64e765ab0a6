# Joins pages of docs/ into the Markdown of one manual page, for lowdown.
# Variables: name, summary, see_also.

function emit(line) {
	if (in_opening)
		opening = opening line "\n"
	else
		print line
}

function trim(text) {
	gsub(/^[ \t]+|[ \t]+$/, "", text)
	return text
}

# A link to another page is of no use in a terminal, so only its words stay.
function unlinked(text,    link) {
	while (match(text, /\[[^][]+\]\(([a-z-]+\.md)?(#[^)]*)?\)/)) {
		link = substr(text, RSTART + 1, RLENGTH - 1)
		sub(/\]\(.*/, "", link)
		text = substr(text, 1, RSTART - 1) link substr(text, RSTART + RLENGTH)
	}
	return text
}

function split_row(row, cells,    count, i) {
	gsub(/\\\|/, "\001", row)
	count = split(row, cells, "|")
	for (i = 2; i < count; i++) {
		gsub(/\001/, "|", cells[i])
		cells[i] = trim(cells[i])
	}
	return count
}

# Tables of prose are too wide for a terminal: each row becomes a term and its definition.
function print_row(row,    cells, count, i, text) {
	count = split_row(row, cells)
	for (i = 3; i < count; i++) {
		if (cells[i] == "")
			continue
		if (text != "")
			text = text (text ~ /[.:]$/ ? " " : ". ")
		if (count > 4 && headings[i] != "" && headings[i] != "Meaning")
			text = text headings[i] ": "
		text = text cells[i]
	}
	emit("\n" cells[2] (text == "" ? "" : "\n: " text))
}

BEGIN {
	printf "# NAME\n\n%s - %s\n\n", name, summary
}

/^ *```/ { in_code = !in_code }
in_code || /^ *```/ { emit($0); next }
{ $0 = unlinked($0) }

# The first page's opening is the description, which a manual page has after the synopsis.
NR == 1 { in_opening = 1; opening = "# DESCRIPTION\n"; next }
/^## / { in_opening = 0 }
/^##? / && $0 != "## Synopsis" { printf "%s", opening; opening = "" }
/^##? / { sub(/^#+/, ""); print "\n#" toupper($0); next }
/^###/ { print substr($0, 2); next }

/^\|/ {
	if (++table_row == 1)
		split_row($0, headings)
	else if (table_row > 2)
		print_row($0)
	next
}
{ table_row = 0; emit($0) }

END {
	printf "%s\n# SEE ALSO\n\n%s\n", opening, see_also
}
