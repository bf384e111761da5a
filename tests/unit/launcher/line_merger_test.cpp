#include "launcher/line_merger.hpp"

#include <doctest/doctest.h>

#include <array>
#include <random>

using namespace vmpi;
using namespace std::chrono_literals;
using launcher::LineMerger;

namespace {

/// A merger, its output so far, and a clock that moves only when told to.
struct Screen {
  explicit Screen(bool tag = false)
      : merger([this](std::string_view bytes) { text += bytes; }, tag) {}

  void write(int rank, std::string_view bytes) { merger.write(rank, bytes, now); }

  void pass(Duration time) {
    const Time end = now + time;
    while (merger.deadline().value_or(Time::max()) <= end) {
      now = std::max(now, *merger.deadline());
      merger.advance(now);
    }
    now = end;
  }

  std::string text;
  Time now;
  LineMerger merger;
};

}  // namespace

TEST_CASE("a line written in pieces comes out whole") {
  Screen screen;
  screen.write(0, "a");
  screen.write(1, "b\nb");
  screen.write(0, "a\n");
  CHECK(screen.text == "b\naa\n");
}

TEST_CASE("a prompt shows after a moment, and others wait for the end of its line") {
  Screen screen;
  screen.write(0, "working...");
  screen.pass(LineMerger::prompt_delay);
  CHECK(screen.text == "working...");
  screen.write(1, "other\n");
  screen.write(2, "half");
  screen.pass(500ms);
  screen.write(0, "done\n");
  screen.write(2, " and half\n");
  CHECK(screen.text == "working...done\nother\nhalf and half\n");
}

TEST_CASE("a silent rank does not keep others waiting for long") {
  Screen screen(true);
  screen.write(0, "name? ");
  screen.pass(LineMerger::prompt_delay);
  screen.write(1, "one\ntwo\n");
  screen.pass(LineMerger::longest_silence);
  screen.write(0, "thanks\n");
  CHECK(screen.text == "[0] name? \n[1] one\n[1] two\n[0] thanks\n");
}

TEST_CASE("nor does one that prints dots for ever, however fast") {
  Screen screen;
  for (int dot = 0; dot < 700; ++dot) {
    screen.write(0, ".");
    if (dot == 100) screen.write(1, "news\n");
    screen.pass(10ms);
  }
  CHECK(screen.text.find(".\nnews\n.") != std::string::npos);
}

TEST_CASE("rank 0's prompt shows even while another rank's line is open") {
  Screen screen;
  screen.write(1, "busy");
  screen.pass(LineMerger::prompt_delay);
  screen.write(0, "name? ");
  screen.pass(LineMerger::longest_silence);
  CHECK(screen.text == "busy\nname? ");
}

TEST_CASE("the ragged end of a full stdio buffer waits for the rest of its line") {
  Screen screen;
  const std::string line = std::string(4092, 'a') + '\n';
  screen.write(0, line + "beg");
  screen.pass(1h);
  screen.write(1, "other\n");
  screen.write(0, "in\n");
  CHECK(screen.text == line + "other\nbegin\n");
}

TEST_CASE("nobody waits for a rank that has ended") {
  Screen screen;
  screen.write(0, "last");
  screen.merger.end(0, screen.now);
  screen.write(1, "next\n");
  screen.merger.interject("note\n");
  CHECK(screen.text == "last\nnext\nnote\n");
}

TEST_CASE("whatever the timing, no line mixes ranks, and a lone writer's bytes are unchanged") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const unsigned ranks = 1 + seed % 4;
    Screen screen;
    std::string all;
    std::array<std::size_t, 4> letters{};
    for (int step = 0; step < 60; ++step) {
      const int rank = static_cast<int>(random() % ranks);
      const std::array<std::size_t, 6> lengths{0, 1, 7, 80, 4096, LineMerger::long_line};
      std::string bytes(lengths[random() % lengths.size()], static_cast<char>('a' + rank));
      letters[rank] += bytes.size();
      if (random() % 3 == 0) bytes.insert(random() % (bytes.size() + 1), 1, '\n');
      all += bytes;
      screen.write(rank, bytes);
      screen.pass(1ms * (1 << random() % 12));
    }
    screen.merger.flush();

    if (ranks == 1) REQUIRE(screen.text == all);
    bool mixed = false;
    char previous = '\n';
    for (const char letter : screen.text) {
      if (letter != '\n') --letters[letter - 'a'];
      mixed |= letter != '\n' && previous != '\n' && letter != previous;
      previous = letter;
    }
    REQUIRE(!mixed);
    REQUIRE(letters == std::array<std::size_t, 4>{});
  }
}
