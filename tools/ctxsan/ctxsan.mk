# The ctxsan command and its man page.
TOOL_LIBS ?= -lcjson -ldw -lelf -liberty
MAN_PAGE := $(BUILD)/share/man/man1/ctxsan.1

TOOL_SOURCES := $(wildcard tools/ctxsan/*/*.c)
TOOL_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(TOOL_SOURCES))

$(CTXSAN): $(TOOL_OBJECTS) $(LIB)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) -ldl

# The assembler embeds these files, so the compiler's dependency lists miss them.
$(BUILD)/obj/tools/ctxsan/formats/html.o: $(wildcard tools/ctxsan/formats/html/*)
$(BUILD)/obj/tools/ctxsan/commands/explain.o $(BUILD)/obj/tools/ctxsan/report/check_texts.o: \
	$(wildcard tools/ctxsan/commands/explain/*.md)

MAN_TABLES := lib/common/options.def tools/ctxsan/commands/flags.def lib/common/checks.def
$(MAN_PAGE): tools/ctxsan/commands/man/ctxsan.1.in tools/ctxsan/commands/man/tables.awk $(MAN_TABLES)
	@mkdir -p $(@D)
	awk -v version=$(VERSION) -f tools/ctxsan/commands/man/tables.awk $(MAN_TABLES) $< > $@

all: $(MAN_PAGE)

docs/checks.md: $(CTXSAN)
	$(CTXSAN) explain all > $@
