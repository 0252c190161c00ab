#!/bin/bash
# Prints the sample log with markup, quotes, escapes and invalid UTF-8 in every name.
fields='run|host|thread_name|function|file|path|name|uuid|library|holder|message|help|role|call'
text='</script><img src=x onerror=alert(1)><!--\\"'\''\\u001b[31m\\u009b\\u202e\\nforged\xff\\uefe9'
LC_ALL=C sed -E "s~(\"($fields)\":\"[^\"\\\\]*|\"command\":\\[\")~&$text~g" \
    "$(dirname "$0")/samples/v1/train.jsonl"
