// The house's timers, from the JSON list on `timers`, and the clock that their countdown needs.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace embody {

using Fields = std::map<std::string, std::string>;

// Reads the string whose opening quote is at `at`, and stops on its closing quote.
inline std::string read_string(const std::string &json, size_t &at) {
  std::string text;
  for (at++; at < json.size() && json[at] != '"'; at++) {
    if (json[at] != '\\') {
      text += json[at];
    } else if (json[++at] == 'u') {
      // The body writes UTF-8, so this is a control character.
      text += ' ', at += 4;
    } else {
      text += json[at] >= 'a' ? ' ' : json[at];
    }
  }
  return text;
}

// Hands over each object of a list of flat objects, one at a time, since memory is short.
template<typename Take> void each_object(const std::string &json, Take take) {
  Fields fields;
  std::string key, value;
  for (size_t at = 0; at < json.size(); at++) {
    const char mark = json[at];
    if (mark == '"') {
      value = read_string(json, at);
    } else if (mark == ':') {
      key = value, value.clear();
    } else if (mark == ',' || mark == '}') {
      fields[key] = value;
      if (mark == '}')
        take(fields);
      key.clear(), value.clear();
    } else if (mark == '{') {
      fields.clear();
    } else if (mark == '.' || (mark >= '0' && mark <= '9')) {
      value += mark;
    }
  }
}

// Seconds since 1970 of an ISO 8601 time in UTC, or NaN.
inline double epoch_of(const std::string &time) {
  int year, month, day, hour, minute;
  double second;
  if (sscanf(time.c_str(), "%4d-%2d-%2dT%2d:%2d:%lf", &year, &month, &day, &hour, &minute, &second) != 6)
    return NAN;
  // With the year starting in March, the leap day comes last.
  year -= month < 3, month = (month + 9) % 12;
  const int days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719469;
  return days * 86400.0 + hour * 3600 + minute * 60 + second;
}

struct Timer {
  std::string id, name, kind, state;
  double ends, seconds, left;
};

class Timers {
 public:
  void hear(const std::string &json) {
    std::vector<Timer> heard;
    each_object(json, [&](Fields &fields) {
      const std::string &name = fields[!fields["name"].empty() ? "name" : !fields["text"].empty() ? "text" : "kind"];
      heard.push_back({fields["id"], name.substr(0, NAME_BYTES), fields["kind"], fields["state"], epoch_of(fields["ends"]),
                       atof(fields["seconds"].c_str()), atof(fields["left"].c_str())});
      learn_time_from(heard.back());
    });
    timers_ = std::move(heard), has_list_ = true;
  }

  void forget() { timers_.clear(), has_list_ = false; }
  void set_clock(double epoch) { now_ = epoch, has_true_clock_ = true; }
  void pass(uint32_t ms) { now_ += ms / 1000.0; }

  // One that rings, else the first to end, else a paused one. An alarm shows only in its last hour.
  const Timer *next() const {
    const Timer *best = nullptr;
    for (const Timer &timer : timers_) {
      if (timer.state == "ringing")
        return &timer;
      const bool is_far = timer.kind != "timer" && !(left(timer) <= 3600);
      // A list that says "running" long after the end has outlived its writer.
      if (!is_far && !(left(timer) < -5) && (!best || order(timer) < order(*best)))
        best = &timer;
    }
    return best;
  }

  // Dashes while the stick does not know the time.
  std::string countdown(const Timer &timer) const {
    if (std::isnan(left(timer)))
      return "-:--";
    const int seconds = std::clamp(std::ceil(left(timer)), 0.0, 1e8);
    char text[24];
    if (seconds < 3600)
      snprintf(text, sizeof text, "%d:%02d", seconds / 60, seconds % 60);
    else
      snprintf(text, sizeof text, "%d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
    return text;
  }

 private:
  static constexpr size_t NAME_BYTES = 64;

  double left(const Timer &timer) const { return timer.state == "paused" ? timer.left : timer.ends - now_; }
  static double order(const Timer &timer) { return timer.state == "paused" ? INFINITY : timer.ends; }

  // A timer that has just started, resumed or begun to ring tells the time. The first list may be old, so it tells nothing.
  void learn_time_from(const Timer &timer) {
    if (has_true_clock_ || !has_list_ || std::isnan(timer.ends))
      return;
    const auto before = std::find_if(timers_.begin(), timers_.end(), [&](const Timer &each) { return each.id == timer.id; });
    const bool is_running = timer.state == "running";
    if (before == timers_.end()) {
      if (is_running && timer.seconds > 0)
        now_ = timer.ends - timer.seconds;
    } else if (is_running && before->state == "paused") {
      now_ = timer.ends - before->left;
    } else if (!is_running && before->state == "running" && std::isnan(now_)) {
      now_ = timer.ends;
    }
  }

  std::vector<Timer> timers_;
  double now_ = NAN;
  bool has_list_ = false, has_true_clock_ = false;
};

}  // namespace embody
