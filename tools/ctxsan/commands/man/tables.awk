# Fills the @TABLE@ lines of the man page from the .def files, which are given before it.
BEGIN { FS = "\"" }

function roff(text) {
    gsub(/-/, "\\-", text)
    return text
}

function entry(flag, value, meaning) {
    return ".TP\n\\fB\\-\\-" roff(flag) "\\fR" (value == "" ? "" : " \\fI" value "\\fR") "\n" \
        roff(meaning) "\n"
}

/^FLAG\(/ {
    table = $1 ~ /, (BOTH|ALL),/ ? "@BOTH_FLAGS@" : $1 ~ /, STATUS,/ ? "@STATUS_FLAGS@" : "@REPORT_FLAGS@"
    tables[table] = tables[table] entry($2, $3 ~ /NULL/ ? "" : $4, $(NF - 1) ".")
}

/^OPTION\(/ {
    variable = "CTXSAN_" substr($1, 8, index($1, ",") - 8)
    tables["@OPTIONS@"] = tables["@OPTIONS@"] entry($2, $3 ~ /NULL/ ? "" : $4,
        "\\fB" variable "\\fR: " $(NF - 1) ". Default: " $(NF - 3) ".")
}

/^CHECK\(/ { tables["@CHECKS@"] = tables["@CHECKS@"] ".TP\n.B " roff($2) "\n" roff($4) ".\n" }

FILENAME ~ /\.in$/ {
    sub(/@VERSION@/, version)
    printf "%s", ($0 in tables) ? tables[$0] : $0 "\n"
}
