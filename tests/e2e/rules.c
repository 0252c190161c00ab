/* The rules that a user sets. A broken one is reported, never enforced. */
#include "tests/support/findings.h"

#define WATCHDOG "cases watchdog_opens_first_gpu"
#define BROKEN_AT(label) "error rule-violation x1 @" label "; may stray-context"
#define KEPT "no rule-violation; may stray-context"

TestSuite(rules, .init = needs_stand_in);

#define RULE(name, command, findings, ...)                                               \
    Test(rules, name) {                                                                  \
        expect_findings(expect_unchanged(RUN(command, .env = {__VA_ARGS__})), findings); \
    }

RULE(device_outside_the_list, WATCHDOG, BROKEN_AT("stray"), "CTXSAN_DEVICES=1")
RULE(devices_within_the_list, WATCHDOG, KEPT, "CTXSAN_DEVICES=0, 1")
RULE(device_of_another_rank, WATCHDOG, BROKEN_AT("stray"), "CTXSAN_DEVICES=local-rank",
     "LOCAL_RANK=1")
RULE(device_of_this_rank, "cases three_contexts", KEPT, "CTXSAN_DEVICES=local-rank", "LOCAL_RANK=0")
RULE(forbidden_init, "cases only_init", BROKEN_AT("init"), "CTXSAN_FORBID=init")
RULE(init_without_a_context, "cases only_init", KEPT, "CTXSAN_FORBID=context")
RULE(forbidden_context, "cases one_reference_kept", BROKEN_AT("retained"), "CTXSAN_FORBID=context")
RULE(init_outside_any_import, "cases only_init", KEPT, "CTXSAN_FORBID=init-on-import")
RULE(one_context_too_many, "cases three_contexts", BROKEN_AT("third"), "CTXSAN_MAX_CONTEXTS=2")
RULE(contexts_at_the_limit, "cases three_contexts", KEPT, "CTXSAN_MAX_CONTEXTS=3")
RULE(ended_contexts_do_not_count, "cases context_per_request", KEPT, "CTXSAN_MAX_CONTEXTS=1")
