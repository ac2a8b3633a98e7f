//===- AssignScoreboards.cpp - Share six counters among late accesses -----===//
//
// A late read or write is an *event*. It holds a scoreboard from its issue to
// its *need*, the next step that must wait for it. Events that share one are
// all waited for at the first of their needs.
//
// A linear scan keeps at most six groups of events open. When a seventh opens,
// it merges the two whose merging is expected to delay a step the least. Groups
// are intervals, so they can then be coloured greedily. An event that crosses
// the back edge of an innermost loop holds its scoreboard for the whole loop.
//
// Linear in the number of steps.
//
//===----------------------------------------------------------------------===//

#include "ControlBits.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
constexpr unsigned never = ~0u;

struct Event {
  unsigned position;
  bool isWrite;
  unsigned need;
  /// Its need comes in the next iteration of this loop.
  const Loop *carrier = nullptr;
};

/// For each register, the next step that conflicts with a late access to it.
struct NextConflicts {
  struct Positions {
    unsigned access = never, write = never, unqueuedWrite = never;
  };
  std::array<Positions, numRegisterIndices> registers;
  unsigned drain = never;

  void prepend(const Step &step, unsigned position);
  unsigned findNeed(const Step &step, bool isWrite) const;
};

/// The first wait for some events that share a scoreboard.
struct Wait {
  unsigned need;
  /// When the waiter and the last event would be ready, were they alone.
  int needCycle, doneCycle;

  void join(const Wait &other) {
    need = std::min(need, other.need);
    needCycle = std::min(needCycle, other.needCycle);
    doneCycle = std::max(doneCycle, other.doneCycle);
  }
};

struct Group : Wait {
  /// One of its events.
  unsigned event;
  unsigned start;
  /// For carried events: where the loop ends, and where the first one issues.
  unsigned loopEnd = 0, issue = never;
  /// `need` moves on by an iteration when the scan passes it; this does not.
  unsigned firstNeed = need;
  /// The events of this iteration that have joined carried ones.
  std::optional<Wait> guests;
  /// The latest wait on its scoreboard, its own or a guest's, that has passed.
  std::optional<Wait> passed;
  /// The longest that any guest so far has been pending.
  int slowestGuest = 0;

  bool isCarried() const { return loopEnd; }
  unsigned getEnd() const { return isCarried() ? loopEnd : need; }
};

class ScoreboardAssigner {
public:
  ScoreboardAssigner(const ControlFlow &flow, const StepList &steps)
      : flow(flow), steps(steps) {}
  void run();

private:
  void reserveScoreboards();
  void estimateCycles();
  void findEvents();
  void wrapAroundLoops(Event &event, unsigned block) const;
  Group makeGroup(unsigned index) const;
  void openCarriedGroups(const Loop &loop, unsigned firstEvent);
  void advance(unsigned position);
  void open(const Group &group);
  void mergeCheapest(bool onlyCarried);
  void merge(unsigned into, unsigned from);
  void colorGroups();

  const ControlFlow &flow;
  const StepList &steps;
  SmallVector<uint8_t, Control::numScoreboards> available;
  std::vector<int> cycles;
  std::vector<Event> events;
  /// The conflicts as seen from the top of each loop.
  std::vector<NextConflicts> loopConflicts;
  llvm::IntEqClasses classes;
  SmallVector<Group, 8> openGroups;
  std::vector<Group> closedGroups;
  /// The length of the innermost loop being scanned.
  unsigned periodSteps = 0;
  int periodCycles = 0;
};
} // namespace

void NextConflicts::prepend(const Step &step, unsigned position) {
  if (step.drains)
    drain = position;
  for (const Read &read : step.reads)
    registers[read.index].access = position;
  for (const Write &write : step.writes) {
    if (write.index == discardedIndex)
      continue;
    Positions &positions = registers[write.index];
    positions.access = positions.write = position;
    if (!step.isQueued)
      positions.unqueuedWrite = position;
  }
}

unsigned NextConflicts::findNeed(const Step &step, bool isWrite) const {
  unsigned need = drain;
  if (isWrite) {
    for (const Write &write : step.writes)
      if (write.isLate)
        need = std::min(need, registers[write.index].access);
    return need;
  }
  for (const Read &read : step.reads) {
    const Positions &positions = registers[read.index];
    if (read.isLate)
      need = std::min(need, step.isQueued ? positions.unqueuedWrite
                                          : positions.write);
  }
  return need;
}

/// Groups of asynchronous copies are counted on scoreboard 0, where `DEPBAR`
/// looks for them.
void ScoreboardAssigner::reserveScoreboards() {
  bool countsCopies = false;
  for (unsigned position = 0; position != steps.size(); ++position) {
    Instruction &instruction = *steps[position].instruction;
    if (instruction.opcode == Opcode::LDGDEPBAR)
      instruction.control.writeScoreboard = 0;
    else if (instruction.opcode == Opcode::UTMACMDFLUSH)
      instruction.control.readScoreboard = 0;
    else if (instruction.opcode != Opcode::DEPBAR || !instruction.has(Mod::LE))
      continue;
    countsCopies = true;
  }
  llvm::append_range(available,
                     llvm::seq<uint8_t>(countsCopies, Control::numScoreboards));
}

void ScoreboardAssigner::estimateCycles() {
  HazardTracker tracker;
  int cycle = HazardTracker::firstCycle;
  for (unsigned position = 0; position != steps.size(); ++position) {
    cycles.push_back(tracker.issueAsExpected(steps[position], cycle));
    cycle = cycles.back() + getMinimumStall(*steps[position].instruction);
  }
  cycles.push_back(cycle);
}

/// Looks for an earlier need along the back edges.
void ScoreboardAssigner::wrapAroundLoops(Event &event, unsigned block) const {
  const Loop *inner = flow.getLoop(block), *outer = inner;
  if (!inner)
    return;
  while (outer->parent)
    outer = outer->parent;
  for (const Loop *loop : {inner, outer}) {
    unsigned end = steps.getStart(loop->end);
    if (event.need < end)
      return;
    unsigned need = loopConflicts[loop - flow.getLoops().data()].findNeed(
        steps[event.position], event.isWrite);
    if (need >= end)
      continue;
    event.carrier = loop->isInnermost ? loop : nullptr;
    event.need = event.carrier ? need : end;
    return;
  }
}

void ScoreboardAssigner::findEvents() {
  NextConflicts next;
  loopConflicts.resize(flow.getLoops().size());
  auto isLate = [](const auto &access) { return access.isLate; };
  for (unsigned block = flow.size(); block--;) {
    for (unsigned position = steps.getStart(block + 1);
         position-- != steps.getStart(block);) {
      const Step &step = steps[position];
      if (llvm::any_of(step.reads, isLate))
        events.push_back({position, false, next.findNeed(step, false)});
      if (llvm::any_of(step.writes, isLate))
        events.push_back({position, true, next.findNeed(step, true)});
      next.prepend(step, position);
    }
    for (const Loop *loop = flow.getLoop(block); loop && loop->header == block;
         loop = loop->parent)
      loopConflicts[loop - flow.getLoops().data()] = next;
  }

  std::vector<Event> needed;
  unsigned block = 0;
  for (Event event : llvm::reverse(events)) {
    while (steps.getStart(block + 1) <= event.position)
      ++block;
    wrapAroundLoops(event, block);
    // Waiting for a result also waits for the reads that came before it.
    auto getOrder = [](const Event &e) {
      return std::pair(!!e.carrier, e.need);
    };
    bool isCovered = !needed.empty() &&
                     needed.back().position == event.position &&
                     getOrder(needed.back()) <= getOrder(event);
    if (event.need != never && !isCovered)
      needed.push_back(event);
  }
  events = std::move(needed);
}

Group ScoreboardAssigner::makeGroup(unsigned index) const {
  const Event &event = events[index];
  const Instruction &instruction = *steps[event.position].instruction;
  int latency = event.isWrite ? getExpectedLatency(instruction)
                              : getExpectedReadLatency(instruction);
  return {{event.need, cycles[event.need], cycles[event.position] + latency},
          index,
          event.position};
}

/// The cycles that sharing a scoreboard is expected to cost. Latencies vary, so
/// waiting for something that ends later counts even if it should be done.
static int getDelay(const Wait &a, const Wait &b) {
  auto [first, second] = a.need <= b.need ? std::tie(a, b) : std::tie(b, a);
  return 8 * std::max(0, second.doneCycle - first.needCycle) +
         std::max(0, second.doneCycle - first.doneCycle);
}

static int getMergeCost(const Group &a, const Group &b) {
  if (a.isCarried() == b.isCarried())
    return getDelay(a, b) +
           (a.guests && b.guests ? getDelay(*a.guests, *b.guests) : 0) +
           // The waits that have passed may meet the other's guests.
           8 * ((a.passed ? b.slowestGuest : 0) +
                (b.passed ? a.slowestGuest : 0));
  auto [host, guest] = a.isCarried() ? std::tie(a, b) : std::tie(b, a);
  // Between its wait and its next issue, a carried group's counter is idle.
  bool isIdle = guest.need <= host.issue && host.need >= host.loopEnd;
  // The guest shares the scoreboard from its start, which may lie in the past.
  bool wasAwaited = host.passed && guest.start < host.passed->need;
  return (isIdle ? 0 : getDelay(host, guest)) +
         (wasAwaited ? getDelay(*host.passed, guest) : 0) +
         (host.guests ? getDelay(*host.guests, guest) : 0);
}

void ScoreboardAssigner::merge(unsigned into, unsigned from) {
  if (openGroups[from].isCarried() && !openGroups[into].isCarried())
    std::swap(into, from);
  Group &a = openGroups[into], &b = openGroups[from];
  classes.join(a.event, b.event);
  a.start = std::min(a.start, b.start);
  std::optional<Wait> guests = b;
  if (a.isCarried() == b.isCarried()) {
    a.join(b);
    a.firstNeed = std::min(a.firstNeed, b.firstNeed);
    a.issue = std::min(a.issue, b.issue);
    guests = b.guests;
    a.slowestGuest = std::max(a.slowestGuest, b.slowestGuest);
    a.passed = a.passed ? a.passed : b.passed;
  } else {
    a.slowestGuest = std::max(a.slowestGuest, b.doneCycle - cycles[b.start]);
  }
  if (guests && a.guests)
    a.guests->join(*guests);
  else if (guests)
    a.guests = guests;
  openGroups.erase(openGroups.begin() + from);
}

void ScoreboardAssigner::mergeCheapest(bool onlyCarried) {
  std::tuple<int, unsigned, unsigned> best(INT_MAX, 0, 0);
  for (unsigned a = 0; a != openGroups.size(); ++a)
    for (unsigned b = a + 1; b != openGroups.size(); ++b)
      if (!onlyCarried ||
          (openGroups[a].isCarried() && openGroups[b].isCarried()))
        // Among equals, the youngest: the oldest groups are needed soonest.
        if (int cost = getMergeCost(openGroups[a], openGroups[b]);
            cost <= std::get<0>(best))
          best = {cost, a, b};
  merge(std::get<1>(best), std::get<2>(best));
}

void ScoreboardAssigner::open(const Group &group) {
  unsigned twin = llvm::find_if(openGroups,
                                [&](const Group &other) {
                                  return other.need == group.need;
                                }) -
                  openGroups.begin();
  openGroups.push_back(group);
  if (twin + 1 != openGroups.size())
    return merge(twin, openGroups.size() - 1);
  // Two counters are left for the events within an iteration.
  if (llvm::count_if(openGroups, std::mem_fn(&Group::isCarried)) + 2 >
      available.size())
    mergeCheapest(/*onlyCarried=*/true);
  else if (openGroups.size() > available.size())
    mergeCheapest(/*onlyCarried=*/false);
}

/// Closes the groups that are waited for before the step at `position` issues.
void ScoreboardAssigner::advance(unsigned position) {
  llvm::erase_if(openGroups, [&](Group &group) {
    if (group.getEnd() <= position) {
      closedGroups.push_back(group);
      return true;
    }
    if (group.guests && group.guests->need <= position)
      group.passed = std::exchange(group.guests, std::nullopt);
    if (group.need <= position) {
      group.passed = Wait(group);
      group.need += periodSteps;
      group.needCycle += periodCycles;
      group.doneCycle += periodCycles;
    }
    return false;
  });
}

/// Opens the events that the previous iteration of `loop` left pending.
void ScoreboardAssigner::openCarriedGroups(const Loop &loop,
                                           unsigned firstEvent) {
  unsigned start = steps.getStart(loop.header), end = steps.getStart(loop.end);
  advance(start);
  periodSteps = end - start;
  periodCycles = cycles[end] - cycles[start];
  for (unsigned index = firstEvent;
       index != events.size() && events[index].position < end; ++index) {
    if (!events[index].carrier)
      continue;
    Group group = makeGroup(index);
    group.issue = std::exchange(group.start, start);
    group.loopEnd = end;
    group.doneCycle -= periodCycles;
    open(group);
  }
}

/// Each group takes the scoreboard that has been idle the longest, since an
/// event stays pending beyond its need on paths that skip that step.
void ScoreboardAssigner::colorGroups() {
  llvm::stable_sort(closedGroups, [](const Group &a, const Group &b) {
    return a.start < b.start;
  });
  classes.compress();
  SmallVector<uint8_t> colors(classes.getNumClasses());
  SmallVector<unsigned, Control::numScoreboards> ends(available.size());
  for (const Group &group : closedGroups) {
    unsigned *idlest = llvm::min_element(ends);
    *idlest = group.getEnd();
    uint8_t color = colors[classes[group.event]] =
        available[idlest - ends.begin()];
    // Left to itself, the wait could come only after the next issue.
    if (group.isCarried())
      steps[group.firstNeed].instruction->control.waitMask |= 1 << color;
  }
  for (auto [index, event] : llvm::enumerate(events)) {
    Control &control = steps[event.position].instruction->control;
    (event.isWrite ? control.writeScoreboard : control.readScoreboard) =
        colors[classes[index]];
  }
}

void ScoreboardAssigner::run() {
  reserveScoreboards();
  estimateCycles();
  findEvents();
  classes.grow(events.size());
  unsigned index = 0;
  for (unsigned block = 0; block != flow.size(); ++block) {
    if (flow.isLoopHeader(block) && flow.getLoop(block)->isInnermost)
      openCarriedGroups(*flow.getLoop(block), index);
    for (; index != events.size() &&
           events[index].position < steps.getStart(block + 1);
         ++index) {
      advance(events[index].position);
      if (!events[index].carrier)
        open(makeGroup(index));
    }
  }
  llvm::append_range(closedGroups, openGroups);
  colorGroups();
}

void ptxopt::sass::assignScoreboards(const ControlFlow &flow,
                                     const StepList &steps) {
  ScoreboardAssigner(flow, steps).run();
}
