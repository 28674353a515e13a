/* Simulates a design and all its mutants at once, as a module for Icarus. Each is one lane: one bit of
   every machine word. Lane 0 has no mutation. blocks.py writes the table, and testkit/splitting.py calls
   the functions that are not static.

   value[literal] has the lanes in which the literal is 1, and value[literal ^ 1] those in which it is 0.
   A lane that is in neither is x. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vpi_user.h>

typedef uint64_t lanes __attribute__((vector_size(8 * WORDS), aligned(16)));
typedef struct { int size; const int *at; } list;

enum kind { /* The parts of each kind of block: */
  SELECT,   /* the nodes that switch on each mutant */
  INPUT,    /* nodes */
  MEMORY,   /* width, size and first address; the constants that it starts with */
  GATES,    /* output, select, and the choices for 0 and 1, for each gate */
  READ,     /* the memory's block; address; the nodes of the data */
  WRITE,    /* the memory's block; address; data; enables; clock */
  REGISTER, /* clock, load and enable; nodes; data; what a load takes; the constants that it starts with */
  OUTPUT,   /* literals */
};

typedef struct {
  lanes before[2][2]; /* The clock and the load, as they last were. */
  lanes acting;       /* Where an edge has come, or where an output is not what the test is shown. */
  enum kind kind;
  list readers, part[5];
  lanes *held; /* A memory's content, or a register's next value. */
  vpiHandle port;
  char *text, *driven; /* A port's bits: as they are, and as Icarus has them. */
  int watched;
} block;

static block *blocks, *outputs, **clocked;
static int count, output_count, clocked_count, shown;
static char *woken;
static lanes *value, live;
static vpiHandle busy;
static void (*split)(int output);

static inline int any(lanes set) {
  uint64_t all = 0;
  for (int word = 0; word < WORDS; word++) all |= set[word];
  return all != 0;
}

static inline int has(const lanes *set, int lane) { return (*set)[lane / 64] >> lane % 64 & 1; }

static lanes only(int lane) {
  lanes set = {0};
  set[lane / 64] = 1ull << lane % 64;
  return set;
}

static int first_of(lanes set) {
  for (int word = 0; word < WORDS; word++)
    if (set[word]) return 64 * word + __builtin_ctzll(set[word]);
  return -1;
}

/* Gives the lanes in which this is a change. */
static inline lanes assign(lanes *node, lanes one, lanes zero) {
  lanes changed = (node[0] ^ one) | (node[1] ^ zero);
  node[0] = one, node[1] = zero;
  return changed;
}

static inline void wake(const block *it, lanes changed) {
  if (any(changed & live))
    for (int n = 0; n < it->readers.size; n++) woken[it->readers.at[n]] = 1;
}

/* As in Verilog, an edge may begin or end at x. */
static inline lanes rises(lanes before[2], int literal) {
  lanes edge = (before[1] & ~value[literal ^ 1]) | (~before[0] & value[literal]);
  assign(before, value[literal], value[literal ^ 1]);
  return edge & live;
}

static lanes run_gates(list gates) {
  lanes changed = {0}, *v = value;
  for (const int *gate = gates.at, *end = gate + gates.size; gate < end; gate += 4) {
    lanes high = v[gate[1]], low = v[gate[1] ^ 1];
    lanes a1 = v[gate[2]], a0 = v[gate[2] ^ 1], b1 = v[gate[3]], b0 = v[gate[3] ^ 1];
    changed |= assign(v + gate[0], (a1 & (low | b1)) | (high & b1), (a0 & (low | b0)) | (high & b0));
  }
  return changed;
}

/* Takes from `left` the lanes that share an address, and gives their word: none if out of range, or x. */
static lanes *next_word(const block *port, lanes *left, lanes *same) {
  const block *memory = blocks + port->part[0].at[0];
  const int *shape = memory->part[0].at;
  int lane = first_of(*left), is_known = 1;
  uint64_t address = 0;
  lanes group = *left;
  for (int n = 0; n < port->part[1].size && is_known; n++) {
    int literal = port->part[1].at[n], bit = has(value + literal, lane);
    is_known = bit || has(value + (literal ^ 1), lane);
    group &= is_known ? value[literal ^ !bit] : ~(value[literal] | value[literal ^ 1]);
    address |= (uint64_t)bit << n;
  }
  *same = group, *left &= ~group;
  address -= shape[2];
  return is_known && address < (uint64_t)shape[1] ? memory->held + 2 * shape[0] * address : NULL;
}

static lanes read_memory(block *port) {
  list data = port->part[2];
  lanes left = live, same, changed = {0}, *read = port->held;
  memset(read, 0, 2 * data.size * sizeof(lanes));
  while (any(left)) {
    const lanes *word = next_word(port, &left, &same);
    for (int n = 0; word && n < 2 * data.size; n++) read[n] |= word[n] & same;
  }
  for (int n = 0; n < data.size; n++) changed |= assign(value + data.at[n], read[2 * n], read[2 * n + 1]);
  return changed;
}

static void write_memory(const block *port) {
  list data = port->part[2], enables = port->part[3];
  lanes left = {0}, same, changed = {0};
  for (int n = 0; n < data.size; n++) left |= value[enables.at[n]] & port->acting;
  while (any(left)) {
    lanes *word = next_word(port, &left, &same);
    for (int n = 0; word && n < data.size; n++, word += 2) {
      lanes taken = same & value[enables.at[n]];
      changed |= assign(word, (word[0] & ~taken) | (value[data.at[n]] & taken),
                        (word[1] & ~taken) | (value[data.at[n] ^ 1] & taken));
    }
  }
  wake(blocks + port->part[0].at[0], changed);
}

/* A load or an enable that is x counts as 0, as it does in an `if`. */
static void sample_register(block *it) {
  const int *controls = it->part[0].at, *stored = it->part[1].at, *data = it->part[2].at;
  const int *loaded = it->part[3].at;
  lanes loads = it->acting & value[controls[1]], takes = it->acting & ~loads & value[controls[2]];
  for (int n = 0; n < it->part[1].size; n++)
    for (int rail = 0; rail < 2; rail++)
      it->held[2 * n + rail] = (value[stored[n] ^ rail] & ~(loads | takes)) |
                               (value[data[n] ^ rail] & takes) | (value[loaded[n] ^ rail] & loads);
}

static void look_at_output(block *it) {
  list bits = it->part[0];
  lanes other = {0};
  for (int n = 0; n < bits.size; n++) {
    const lanes *one = value + bits.at[n], *zero = value + (bits.at[n] ^ 1);
    int is_one = has(one, shown), is_zero = has(zero, shown);
    other |= (*one ^ -(uint64_t)is_one) | (*zero ^ -(uint64_t)is_zero);
    it->text[bits.size - 1 - n] = "X10"[is_one + 2 * is_zero];
  }
  it->acting = other;
}

static void take_input(block *it) {
  s_vpi_value given = {.format = vpiBinStrVal};
  vpi_get_value(it->port, &given);
  if (!strcmp(given.value.str, it->text)) return;
  strcpy(it->text, given.value.str);
  for (int n = 0; n < it->part[0].size; n++) {
    char bit = it->text[it->part[0].size - 1 - n];
    assign(value + it->part[0].at[n], value[bit == '1'], value[bit == '0']);
  }
  wake(it, live);
}

static void drive_output(block *it) {
  if (!strcmp(it->text, it->driven)) return;
  s_vpi_value given = {.format = vpiBinStrVal, .value.str = strcpy(it->driven, it->text)};
  vpi_put_value(it->port, &given, NULL, vpiNoDelay);
}

/* $lanes_settle(busy, inputs..., outputs...) sets `busy` if an edge has come. */
static PLI_INT32 settle(PLI_BYTE8 *unused) {
  if (!busy) {
    vpiHandle arguments = vpi_iterate(vpiArgument, vpi_handle(vpiSysTfCall, NULL));
    busy = vpi_scan(arguments);
    for (block *it = blocks; it < blocks + count; it++)
      if (it->kind == INPUT || it->kind == OUTPUT) it->port = vpi_scan(arguments);
  }
  for (block *it = blocks + 1; it < blocks + count && it->kind == INPUT; it++) take_input(it);
  for (char *next = woken; (next = memchr(next, 1, woken + count - next)); *next = 0) {
    block *it = blocks + (next - woken);
    switch (it->kind) {
    case GATES: wake(it, run_gates(it->part[0])); continue;
    case READ: wake(it, read_memory(it)); continue;
    case OUTPUT: look_at_output(it); continue;
    case WRITE: it->acting = rises(it->before[0], it->part[4].at[0]); break;
    case REGISTER:
      it->acting = rises(it->before[0], it->part[0].at[0]) | rises(it->before[1], it->part[0].at[1]);
      break;
    default: continue;
    }
    if (any(it->acting)) clocked[clocked_count++] = it;
  }
  for (int n = 0; n < output_count; n++)
    if (outputs[n].watched && any(outputs[n].acting & live)) split(n);
  for (int n = 0; n < output_count; n++) drive_output(outputs + n);
  s_vpi_value edges = {.format = vpiIntVal, .value.integer = clocked_count > 0};
  vpi_put_value(busy, &edges, NULL, vpiNoDelay);
  return 0;
}

/* $lanes_clock lets those edges act. No register changes until all have sampled. */
static PLI_INT32 act(PLI_BYTE8 *unused) {
  for (int n = 0; n < clocked_count; n++)
    if (clocked[n]->kind == WRITE) write_memory(clocked[n]);
    else sample_register(clocked[n]);
  while (clocked_count) {
    const block *it = clocked[--clocked_count];
    lanes changed = {0};
    for (int n = 0; it->kind == REGISTER && n < it->part[1].size; n++)
      changed |= assign(value + it->part[1].at[n], it->held[2 * n], it->held[2 * n + 1]);
    wake(it, changed);
  }
  return 0;
}

static void *zeros(size_t items, size_t size) {
  void *memory = calloc(items + 1, size);
  if (!memory) abort();
  return memory;
}

static void power_up(block *it) {
  list bits = it->part[0];
  switch (it->kind) {
  case SELECT:
    for (int n = 0; n < bits.size; n++) assign(value + bits.at[n], only(n), ~only(n)), live |= only(n);
    break;
  case OUTPUT:
    if (!output_count++) outputs = it;
    it->driven = memset(zeros(bits.size, 1), 'X', bits.size);
    /* fall through */
  case INPUT: it->text = memset(zeros(bits.size, 1), 'X', bits.size); break;
  case MEMORY:
    it->held = zeros(it->part[1].size, 2 * sizeof(lanes));
    for (int n = 0; n < it->part[1].size; n++)
      if (it->part[1].at[n] < 2) it->held[2 * n + !it->part[1].at[n]] = value[1];
    break;
  case REGISTER:
    for (int n = 0; n < it->part[1].size; n++)
      assign(value + it->part[1].at[n], value[it->part[4].at[n]], value[it->part[4].at[n] ^ 1]);
    /* fall through */
  case READ: it->held = zeros(it->part[2].size, 2 * sizeof(lanes)); break;
  default: break;
  }
}

/* `on_difference` is called when a watched output is not the same in every lane. */
void load(const int *table, void (*on_difference)(int)) {
  value = zeros(*table++, sizeof(lanes));
  value[1] = ~value[0];
  count = *table++, split = on_difference;
  blocks = zeros(count, sizeof(block)), clocked = zeros(count, sizeof(block *));
  woken = memset(zeros(count, 1), 1, count);
  for (block *it = blocks; it < blocks + count; it++) {
    it->kind = *table++;
    for (int n = -1; n < 5; n++, table += 1 + *table)
      *(n < 0 ? &it->readers : it->part + n) = (list){*table, table + 1};
    power_up(it);
  }
}

/* An output's bits, or NULL while the lanes disagree on them. */
const char *agreed(int output) { return any(outputs[output].acting & live) ? NULL : outputs[output].text; }

/* Drops a lane that disagrees on the output, and gives its number, or -1. */
int take_lane(int output) {
  int lane = first_of(outputs[output].acting & live);
  if (lane >= 0) live &= ~only(lane);
  return lane;
}

/* From now on this lane is the design. */
void keep_lane(int lane) {
  live = only(shown = lane);
  for (int n = 0; n < output_count; n++) look_at_output(outputs + n);
}

/* The test waits for the output to change. Gives 0 if Icarus has an old value and takes no write now. */
int watch(int output) {
  block *it = outputs + output;
  s_vpi_value seen = {.format = vpiBinStrVal};
  it->watched = 1;
  if (!it->port || !strcmp(it->text, it->driven)) return 1;
  drive_output(it);
  vpi_get_value(it->port, &seen);
  return !strcasecmp(seen.value.str, it->text);
}

static void register_tasks(void) {
  vpi_register_systf(&(s_vpi_systf_data){.type = vpiSysTask, .tfname = "$lanes_settle", .calltf = settle});
  vpi_register_systf(&(s_vpi_systf_data){.type = vpiSysTask, .tfname = "$lanes_clock", .calltf = act});
}

void (*vlog_startup_routines[])(void) = {register_tasks, NULL};
