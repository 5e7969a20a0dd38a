# Prints the rows of bench/cases that the mode and the filters choose, with tabs between columns.
# Variables: mode; groups and patterns, each empty or a list with a comma before every item.

function choose(list, column, what,    items, count, i, pattern, row, found) {
    count = split(list, items, /[, ]+/)
    for (i = 1; i <= count; i++) {
        if ((pattern = items[i]) == "")
            continue
        gsub(/\*/, ".*", pattern)
        gsub(/\?/, ".", pattern)
        gsub(/\+/, "[+]", pattern)
        found = 0
        for (row = 1; row <= rows; row++)
            if (cell[row, column] ~ "^" pattern (column == 1 ? "(-.*)?$" : "(/.*)?$"))
                found = chosen[row] = beside[cell[row, 6]] = 1
        if (!found)
            refuse("no " what " '" items[i] "' in mode " mode "; see --list")
        any = 1
    }
}

function refuse(message) {
    print "bench/run: " message > "/dev/stderr"
    exit 2
}

BEGIN { OFS = "\t" }

function add_row(    column) {
    line[++rows] = $0
    for (column = 1; column <= NF; column++)
        cell[rows, column] = $column
    sub(/^peer:/, "", cell[rows, 6])
}

!/^#/ && index($5, substr(mode, 1, 1)) {
    count = split($2, parts, /[\/,]/)
    twin = $6
    $1 = $1
    if (count == 1)
        add_row()
    for (part = 2; part <= count; part++) {
        $2 = parts[1] "/" parts[part]
        $6 = twin ~ /\/$/ ? twin parts[part] : twin
        add_row()
    }
}

END {
    choose(groups, 1, "group")
    choose(patterns, 2, "case")
    for (row = 1; row <= rows; row++)
        if (!any && cell[row, 1] !~ /^sweep/ || row in chosen || cell[row, 2] in beside)
            print line[row]
}
