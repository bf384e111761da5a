#include <doctest/doctest.h>
#include <sys/resource.h>

#include <algorithm>
#include <random>

#include "launcher/mapping.hpp"
#include "launcher/numbers.hpp"
#include "launcher/options.hpp"
#include "launcher/status.hpp"

using namespace vmpi::launcher;
using namespace std::string_view_literals;

namespace {

/// The reason that `action` gives for refusing; empty if it does not refuse.
template <typename Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return {};
}

std::vector<int> mapping_of(std::string_view text) { return parse_mapping(text, "map", 3, 2); }

std::string mapping_refusal(std::string_view text) {
  return refusal_of([&] { mapping_of(text); });
}

std::string options_refusal(const std::vector<std::string>& words) {
  return refusal_of([&] { parse_options(words); });
}

/// Changes, inserts or removes a few bytes.
std::string mutate(std::string text, std::mt19937& random) {
  constexpr auto likely = "0123456789 \t\r\n#-+.eKMGiB\0"sv;
  for (auto edits = 1 + random() % 4; edits > 0; --edits) {
    const char byte =
        random() % 4 == 0 ? static_cast<char>(random()) : likely[random() % likely.size()];
    const auto place = random() % (text.size() + 1);
    const auto removed = random() % 2;
    text.replace(place, removed, random() % 2, byte);
  }
  return text;
}

}  // namespace

TEST_CASE("sizes take binary units in any usual spelling") {
  CHECK(parse_size("65536") == 65536);
  CHECK(parse_size("512k") == 512 << 10);
  CHECK(parse_size("1.5G") == 1536 << 20);
  CHECK(parse_size("1T") == std::uint64_t{1} << 40);
  for (const char* text : {"64M", "64m", "64MB", "64MiB", "64 MiB"}) {
    CHECK(parse_size(text) == 64 << 20);
  }
}

TEST_CASE("what is not a size is not read as one") {
  for (const char* text : {"", "M", "-1M", "+1M", "1,5G", "1e3", "0x10", "8X", "8MM", "inf", "nan",
                           "99999999999T", "18446744073709551616"}) {
    CAPTURE(text);
    CHECK(!parse_size(text));
  }
}

TEST_CASE("any size that is read survives being printed and read again") {
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    const std::string text = mutate("1024.5 KiB", random);
    if (const auto size = parse_size(text)) REQUIRE(parse_size(format_size(*size)) == size);
  }
  CHECK(format_size(8 << 20) == "8M");
}

TEST_CASE("a mapping reads the same however it was saved") {
  for (const char* text :
       {"1\n0\n1\n", "1\n0\n1", "1\r\n0\r\n1\r\n", "1\r0\r1\r", "\ufeff1\n0\n1\n",
        "\n1\n\n \n0\n1\n\n", " 1 \n\t0\t\n01\n", "# workers\n1 # rank 0\n0#\n1\n"}) {
    CAPTURE(text);
    CHECK(mapping_of(text) == std::vector{1, 0, 1});
  }
}

TEST_CASE("a bad mapping is refused by line") {
  CHECK(mapping_refusal("1\r\n\r\n0 1\r\n") ==
        "map, line 3: expected one worker number, found '0 1'");
  CHECK(mapping_refusal("-1\n") == "map, line 1: expected one worker number, found '-1'");
  CHECK(mapping_refusal("0\n2\n").starts_with("map, line 2: there is no worker 2"));
  CHECK(mapping_refusal("0\n0\n0\n0\n").starts_with("map, line 4: there are more entries"));
  CHECK(mapping_refusal("0\n0\n") == "map places 2 of the job's 3 ranks");
  CHECK(mapping_refusal("\377\3760\0\n\0"sv).ends_with("save it as UTF-8"));
}

TEST_CASE("a damaged mapping is either valid or refused in one printable line") {
  std::mt19937 random(2);
  for (int round = 0; round < 20000; ++round) {
    const std::string text = mutate("# map\n1\r\n0\n 1 # last\n", random);
    std::vector<int> workers;
    const std::string reason = refusal_of([&] { workers = mapping_of(text); });
    REQUIRE(std::ranges::all_of(reason, [](char c) { return c >= ' ' && c <= '~'; }));
    REQUIRE(workers.size() == (reason.empty() ? 3 : 0));
    REQUIRE(std::ranges::all_of(workers, [](int worker) { return worker == 0 || worker == 1; }));
  }
}

TEST_CASE("options end at the program") {
  const Options options = parse_options({"-np", "8", "--workers=3", "--balancer", "none",
                                         "--stack-size", "unlimited", "a", "-np", "--native"});
  CHECK(options.ranks == 8);
  CHECK(options.workers == 3);
  CHECK(!options.balance);
  CHECK(options.stack_size == RLIM_INFINITY);
  CHECK(!options.native);
  CHECK(options.command == std::vector<std::string>{"a", "-np", "--native"});
  CHECK(parse_options({"--", "-a", "--", "b"}).command ==
        std::vector<std::string>{"-a", "--", "b"});
}

TEST_CASE("the last of a repeated option wins") {
  CHECK(parse_options({"-n", "2", "-n", "3", "a"}).ranks == 3);
}

TEST_CASE("a bad value is refused with the option, its variable and what it takes") {
  CHECK(options_refusal({"--balancer", "greedy", "a"}) ==
        "--balancer (VMPI_BALANCER) takes auto or none, not 'greedy'");
  CHECK(options_refusal({"--stack-size", "8192", "a"}).ends_with("not '8192'"));
  CHECK(options_refusal({"-n", "4x", "a"}).ends_with("not '4x'"));
  CHECK(options_refusal({"-n", "-4", "a"}).ends_with("not '-4'"));
  CHECK(options_refusal({"-npernode", "4", "a"}).starts_with("unknown option '-npernode'"));
  CHECK(options_refusal({"-n", "1", "a", ":", "-n", "1", "b"}).starts_with("a job runs one"));
}
