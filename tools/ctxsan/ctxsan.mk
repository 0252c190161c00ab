# The ctxsan command and its man page.
TOOL_LIBS ?= -lcjson -ldw -lelf -liberty
MAN_PAGE := $(BUILD)/share/man/man1/ctxsan.1

TOOL_SOURCES := $(wildcard tools/*.c tools/formats/*.c tools/records/*.c)
TOOL_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(TOOL_SOURCES))

$(CTXSAN): $(TOOL_OBJECTS) $(LIB)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) -ldl

# The assembler embeds these files, so the compiler's dependency lists miss them.
$(BUILD)/obj/tools/formats/html.o: $(wildcard tools/html/*)
$(BUILD)/obj/tools/explain.o: $(wildcard tools/explain/*.md)

MAN_TABLES := lib/options.def tools/flags.def lib/checks.def
$(MAN_PAGE): tools/man/ctxsan.1.in tools/man/tables.awk $(MAN_TABLES)
	@mkdir -p $(@D)
	awk -v version=$(VERSION) -f tools/man/tables.awk $(MAN_TABLES) $< > $@

all: $(MAN_PAGE)

docs/checks.md: $(CTXSAN)
	$(CTXSAN) explain all > $@
