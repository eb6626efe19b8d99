// What the buttons do, and when the screen dims.
#pragma once

#include <functional>

#include "screen.h"

namespace embody {

struct Delays {
  uint32_t pulse_ms, rest_ms;
};

// What the board should do after a tick.
struct Wish {
  float brightness;
  bool is_new_brightness, chirps;
};

class Stick {
 public:
  template<typename Client>
  void begin(Client *client, Display *display, Font *font, const std::string &prefix, const std::string &node, Delays delays) {
    display_ = display, font_ = font, delays_ = delays, talk_topic_ = "nodes/" + node + "/cmd/ptt";
    send_ = [=](const std::string &topic, const std::string &payload) { client->publish(prefix + topic, payload); };
    for (const char *topic : Persona::TOPICS)
      client->subscribe(prefix + topic, [this, topic](const std::string &, const std::string &payload) { persona_.hear(topic, payload, now_); });
    client->subscribe(prefix + "timers", [this](const std::string &, const std::string &payload) { timers_.hear(payload); });
  }

  void set_clock(double epoch) { timers_.set_clock(epoch); }

  Wish tick(uint32_t now, bool is_connected, bool is_a_down, bool is_b_down) {
    if (!send_)
      return {};
    timers_.pass(now - now_);
    now_ = now;
    // Not in `begin`: the display knows its rotation only once it is set up.
    screen_ = Screen(display_->get_width(), display_->get_height(), font_);
    follow_link(is_connected);
    const bool has_new_question = follow_question();
    const bool has_begun_ringing = follow_ringing();
    follow_a(is_a_down);
    if (is_b_down && !was_b_down_ && !end_ringing())
      on_b();
    was_b_down_ = is_b_down;

    if (is_a_down || is_b_down || question_.is_open() || ringing())
      touched_at_ = busy_at_ = now;
    if (!persona_.is_lost() && !persona_.is_at_rest())
      busy_at_ = now;
    const bool is_awake = now - (persona_.is_night ? touched_at_ : busy_at_) < delays_.rest_ms;
    const float before = brightness_;
    brightness_ = is_awake ? 1.0f : persona_.is_night ? 0.05f : 0.25f;
    return {brightness_, brightness_ != before, has_begun_ringing || (has_new_question && !persona_.is_night)};
  }

  // It changes nothing, because a display with a small buffer calls it once for each slice.
  void draw(Display &display, float volts) const {
    if (!send_ || brightness_ < 0)
      return;
    if (question_.is_open() && press_ != TALKING)
      screen_.draw_question(display, question_, question_text_, press_ == APPROVING ? float(now_ - pressed_at_) / APPROVE_MS : 0);
    else if (ringing() && press_ != TALKING)
      screen_.draw_ringing(display, *ringing(), now_);
    else
      screen_.draw_face(display, persona_, timers_, is_connected_, now_);
    screen_.draw_gauges(display, is_connected_, volts);
  }

 private:
  enum Press { UP, UNDECIDED, TALKING, APPROVING, SPENT };

  static constexpr uint32_t TALK_MS = 300, APPROVE_MS = 1200, RENEW_MS = 1000, ROLL_MS = 2000;
  // A finger that was already on its way down has not read the question.
  static constexpr uint32_t READING_MS = 500;

  void follow_link(bool is_connected) {
    if (is_connected_ && !is_connected)
      persona_.forget(), timers_.forget();
    is_connected_ = is_connected;
    persona_.has_pulse &= now_ - persona_.pulse_at < delays_.pulse_ms;
    // The director answers a roll call with a heartbeat, which spares the wait for its next one.
    if (is_connected && !persona_.has_pulse && now_ - called_at_ >= ROLL_MS) {
      called_at_ = now_;
      send_("roll", "companion");
    }
  }

  bool follow_question() {
    const Question question = persona_.is_lost() ? Question() : persona_.question;
    if (question == question_)
      return false;
    const bool is_new = question.is_open() && question.id != question_.id;
    question_ = question, asked_at_ = now_, question_text_ = screen_.lay_out(question);
    if (press_ == APPROVING || press_ == UNDECIDED)
      press_ = SPENT;
    return is_new;
  }

  const Timer *ringing() const {
    const Timer *timer = persona_.is_lost() ? nullptr : timers_.next();
    return timer && timer->state == "ringing" ? timer : nullptr;
  }

  bool follow_ringing() {
    const std::string id = ringing() ? ringing()->id : "";
    if (id == ringing_id_)
      return false;
    ringing_id_ = id, awaits_press_ = !id.empty();
    return awaits_press_;
  }

  // Only one press goes on this, so that a ringing that nobody ends cannot take the buttons for good.
  bool end_ringing() {
    if (!awaits_press_)
      return false;
    // A touch, since a stop would end the agent's turn as well.
    send_("cmd/touch", "nose");
    awaits_press_ = false;
    return true;
  }

  bool has_been_read() const { return now_ - asked_at_ >= READING_MS; }

  void follow_a(bool is_down) {
    if (!is_down) {
      if (press_ == TALKING)
        send_(talk_topic_, "stop");
      if (press_ == UNDECIDED)
        send_("cmd/touch", "nose");
      press_ = UP;
    } else if (press_ == UP) {
      pressed_at_ = now_;
      press_ = end_ringing() ? SPENT : !question_.is_approval() ? UNDECIDED : has_been_read() && question_text_.is_whole ? APPROVING : SPENT;
    } else if (press_ == APPROVING && now_ - pressed_at_ >= APPROVE_MS) {
      send_("cmd/answer", question_.id + " approve");
      press_ = SPENT;
    } else if ((press_ == UNDECIDED || press_ == TALKING) && now_ - pressed_at_ >= (press_ == TALKING ? RENEW_MS : TALK_MS)) {
      // With a time limit, a stick that drops off the network cannot leave the microphone open.
      send_(talk_topic_, R"({"action": "start", "ttl": 3})");
      press_ = TALKING, pressed_at_ = now_;
    }
  }

  void on_b() {
    if (question_.is_open() && !has_been_read())
      return;
    if (question_.is_approval())
      send_("cmd/answer", question_.id + " deny");
    else
      send_("cmd/stop", "stop");
  }

  std::function<void(const std::string &, const std::string &)> send_;
  std::string talk_topic_, ringing_id_;
  Display *display_ = nullptr;
  Font *font_ = nullptr;
  Delays delays_{};
  Screen screen_;
  Persona persona_;
  Timers timers_;
  // The one on the screen.
  Question question_;
  Lines question_text_;
  Press press_ = UP;
  bool is_connected_ = false, was_b_down_ = false, awaits_press_ = false;
  float brightness_ = -1;
  uint32_t now_ = 0, asked_at_ = 0, pressed_at_ = 0, called_at_ = -ROLL_MS, touched_at_ = 0, busy_at_ = 0;
};

inline Stick stick;

}  // namespace embody
