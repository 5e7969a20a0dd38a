# Medians and ratios of samples. The array name lists the implementations, with the subject first
# and the floor last, and the variable implementations counts them.

# Takes the current line of a samples file, as a sample of the case with that label.
function add_sample(label) {
    if ($5 ~ /^[0-9]/) {
        sample[label, $4, $2] = $5 + 0
        rounds = $2 > rounds ? $2 + 0 : rounds
    } else if ($5 == "wrong" || $5 == "missing") {
        failure[label, $4] = $5
    }
}

function median(values, count,    i, j, value) {
    for (i = 2; i <= count; i++) {
        value = values[i]
        for (j = i - 1; j > 0 && values[j] > value; j--)
            values[j + 1] = values[j]
        values[j + 1] = value
    }
    return count ? (values[int((count + 1) / 2)] + values[int(count / 2) + 1]) / 2 : ""
}

# A series is the samples of one case on one implementation. Both return "" where there are none.
function typical(series,    round, values, count) {
    for (round = 1; round <= rounds && !(series in failure); round++)
        if ((series, round) in sample)
            values[++count] = sample[series, round]
    return median(values, count)
}

function ratio(top, bottom,    round, values, count) {
    for (round = 1; round <= rounds && !(top in failure || bottom in failure); round++)
        if ((top, round) in sample && (bottom, round) in sample && sample[bottom, round] > 0)
            values[++count] = sample[top, round] / sample[bottom, round]
    return median(values, count)
}

# The least ratio of a peer's figure in one case to the subject's in another.
function speedup(theirs, ours,    i, value, least) {
    least = ""
    for (i = 2; i < implementations; i++) {
        value = ratio(theirs SUBSEP name[i], ours SUBSEP name[1])
        if (value != "" && (least == "" || value < least))
            least = value
    }
    return least
}
