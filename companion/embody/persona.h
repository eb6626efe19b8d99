// What the stick knows of the persona, from its short plain-text topics.
#pragma once

#include <cstdint>
#include <string>

namespace embody {

struct Question {
  std::string id, kind, text;

  // From "<id> <kind> <text>". Anything else, such as "none", is no question.
  static Question parse(const std::string &line) {
    const size_t first = line.find(' '), second = line.find(' ', first + 1);
    if (first == std::string::npos || second == std::string::npos)
      return {};
    return {line.substr(0, first), line.substr(first + 1, second - first - 1), line.substr(second + 1)};
  }

  bool is_open() const { return !id.empty(); }
  bool is_approval() const { return kind == "approval"; }
  bool operator==(const Question &other) const { return id == other.id && kind == other.kind && text == other.text; }
};

struct Persona {
  static constexpr const char *TOPICS[] = {"status", "heartbeat", "state", "mood", "expression", "label", "sleep", "question"};
  // The director's longest line: 200 characters of four bytes.
  static constexpr size_t MOST_BYTES = 800;

  std::string state, mood, expression, label;
  Question question;
  bool is_online = false, is_night = false, has_pulse = false;
  uint32_t pulse_at = 0;

  void hear(const std::string &topic, const std::string &payload, uint32_t now) {
    const std::string text = payload.size() <= MOST_BYTES ? payload : "";
    if (topic == "status") is_online = text == "online";
    if (topic == "heartbeat") has_pulse = true, pulse_at = now;
    if (topic == "state") state = text;
    if (topic == "mood") mood = text;
    if (topic == "expression") expression = text;
    if (topic == "label") label = text;
    if (topic == "sleep") is_night = text == "ON";
    if (topic == "question") question = Question::parse(text);
  }

  // Night mode stays: a lost broker must not light the bedroom.
  void forget() {
    is_online = has_pulse = false;
    question = {};
  }

  bool is_lost() const { return !is_online || !has_pulse; }
  bool is_at_rest() const { return state == "idle" || state == "away" || state == "sleeping"; }
};

}  // namespace embody
