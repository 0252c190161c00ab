#include "tools/ctxsan/report/check_texts.h"

#include "tools/ctxsan/util/embed.h"

#define CHECK(id, name, ...) EMBED(check_text_##id, "tools/ctxsan/commands/explain/" name ".md");
#include "lib/common/checks.def"
#undef CHECK

const char *const check_texts[CHECK_COUNT] = {
#define CHECK(id, name, ...) check_text_##id,
#include "lib/common/checks.def"
#undef CHECK
};
