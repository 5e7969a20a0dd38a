# Prints the comparison, with ratios.awk. Input: the chosen rows of bench/cases, then the samples.
# Variable: names, the implementations, with the subject first and the floor last.
# Exit status: 1 if the subject or the floor was wrong or missing in any case.

function figure(value) {
    return value == "" ? "-" : sprintf(value >= 100 ? "%.0f" : value >= 10 ? "%.1f" : value >= 0.1 ? "%.2f" : "%.2g", value)
}

function times(value) {
    return value == "" ? "-" : figure(value) "x"
}

# Adds a ratio to its column's summary. The sign is that of the worse direction.
function tally(column, value, sign, label) {
    if (value == "" || value == 0)
        return
    logs[column] += log(value)
    if (!tallied[column]++ || sign * value > sign * worst[column]) {
        worst[column] = value
        worst_case[column] = label
    }
}

function summarize(column, cases) {
    if (tallied[column])
        printf "  %s: geometric mean %s over %d of %d cases, worst %s (%s)\n", column,
            times(exp(logs[column] / tallied[column])), tallied[column], cases,
            times(worst[column]), worst_case[column]
    logs[column] = tallied[column] = 0
}

function print_case(label,    i, series, subject, least, over_floor, over_beside) {
    printf "  %-22s %-3s", label, unit[label]
    subject = label SUBSEP name[1]
    for (i = 1; i <= implementations; i++) {
        series = label SUBSEP name[i]
        printf " %12s", series in failure ? failure[series] : figure(typical(series))
    }
    least = speedup(label, label)
    over_floor = ratio(subject, label SUBSEP "floor")
    if (beside[label] !~ /^peer:/)
        over_beside = ratio(subject, beside[label] SUBSEP name[1])
    else if (over_beside = speedup(substr(beside[label], 6), label))
        over_beside = 1 / over_beside
    printf " %9s %10s", times(least), times(over_floor)
    print over_beside == "" ? "" : "  " times(over_beside) " the time of " beside[label]
    tally("speedup", least, -1, label)
    tally("over floor", over_floor, 1, label)
    tally("over its twin", over_beside, 1, label)
}

BEGIN { implementations = split(names, name, " ") }

NR == FNR {
    if (!size[$1]++)
        group[++groups] = $1
    member[$1, size[$1]] = $2
    unit[$2] = $3
    beside[$2] = $6
    next
}

{ add_sample($3) }

$5 ~ /^(wrong|missing)$/ && ($4 == name[1] || $4 == "floor") { status = 1 }

END {
    print "speedup: the fastest peer's figure over " name[1] "'s; over floor: " name[1] "'s over the floor's"
    for (g = 1; g <= groups; g++) {
        printf "\n%-28s", group[g]
        for (i = 1; i <= implementations; i++)
            printf " %12s", name[i]
        printf " %9s %10s\n", "speedup", "over floor"
        for (i = 1; i <= size[group[g]]; i++)
            print_case(member[group[g], i])
        summarize("speedup", size[group[g]])
        summarize("over floor", size[group[g]])
        summarize("over its twin", size[group[g]])
    }
    exit status
}
