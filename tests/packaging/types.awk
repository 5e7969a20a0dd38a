# Turns the output of `readelf --debug-dump=info` into a line for each named type, enumerator, and
# variable probe_NAME, which points to the type of the exported NAME. `symbols` is scripts/abi's list.

/^ *<[0-9]+><[0-9a-f]+>:/ {
    split($1, part, /[<>]+/)
    entry = part[3]
    last[part[2]] = entry
    if ($NF !~ /DW_TAG/)
        next
    tag[entry] = substr($NF, 9, length($NF) - 9)
    parent = last[part[2] - 1]
    child[parent, ++children[parent]] = entry
    next
}

match($0, /DW_AT_[a-z_]+/) {
    attribute = substr($0, RSTART + 6, RLENGTH - 6)
    sub(/.*: /, "")
    gsub(/^<0x|>$/, "")
    value[entry, attribute] = $0
}

function type_of(entry) { return spell(value[entry, "type"]) }

function list(entry, separator, text, i) {
    for (i = 1; i <= children[entry]; i++)
        text = text (i > 1 ? separator : "") spell(child[entry, i])
    return text
}

function body(entry) {
    return "{" (tag[entry] == "enumeration_type" ? "" : list(entry, "; ")) "} of " \
        value[entry, "byte_size"] " bytes" alignment(entry)
}

function alignment(entry) { return value[entry, "alignment"] ? " aligned " value[entry, "alignment"] : "" }

function place(entry) {
    return value[entry, "data_member_location"] + 0 \
        (value[entry, "bit_size"] ? ":" value[entry, "bit_offset"] "+" value[entry, "bit_size"] : "")
}

function spell(entry, kind, name) {
    kind = tag[entry]
    name = value[entry, "name"]
    if (entry == "") return "void"
    if (kind == "member") return name " at " place(entry) " " type_of(entry)
    if (kind in keyword) return keyword[kind] " " (name ? name : body(entry))
    if (name) return name
    if (kind == "pointer_type") return type_of(entry) "*"
    if (kind == "array_type") return type_of(entry) list(entry, "")
    if (kind == "subrange_type") return "[" (value[entry, "upper_bound"] == "" ? "" : value[entry, "upper_bound"] + 1) "]"
    if (kind == "subroutine_type") return type_of(entry) "(" list(entry, ", ") ")"
    if (kind == "formal_parameter") return type_of(entry)
    if (kind == "unspecified_parameters") return "..."
    sub(/_type$/, "", kind) # const, volatile, restrict or atomic
    return type_of(entry) " " kind
}

END {
    keyword["structure_type"] = "struct"
    keyword["union_type"] = "union"
    keyword["enumeration_type"] = "enum"
    while ((getline <symbols) > 0) {
        $1 = $1
        exported["probe_" $2] = $0
    }
    for (entry in tag)
        entries[++count] = entry
    while (count) {
        entry = entries[count--]
        name = value[entry, "name"]
        if (tag[entry] == "variable" && name in exported)
            print exported[name] ": " type_of(value[entry, "type"])
        else if (tag[entry] == "typedef")
            print "typedef " name ": " type_of(entry) alignment(entry)
        else if (tag[entry] == "enumerator")
            print "constant " name " " value[entry, "const_value"]
        else if (tag[entry] in keyword && name && !value[entry, "declaration"])
            print spell(entry) " " body(entry)
    }
}
