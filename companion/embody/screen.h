// The three screens: the face with its label, a question, and a timer that rings.
#pragma once

#include <algorithm>
#include <vector>

#include "esphome/components/font/font.h"
#include "face.h"
#include "timers.h"

namespace embody {

using esphome::display::TextAlign;
using esphome::font::Font;

// Text as it will appear. It is not `whole` if it was cut, or had a character that the font lacks.
struct Lines {
  std::vector<std::string> rows{""};
  bool is_whole = true;
};

class Screen {
 public:
  Screen() = default;
  Screen(int width, int height, Font *font) : width_(width), height_(height), row_(font->get_height() * 7 / 8), font_(font) {}

  Lines lay_out(const Question &question) const { return wrap(question.text, height_ / row_ - 2); }

  void draw_face(Display &display, const Persona &persona, const Timers &timers, bool is_connected, uint32_t now) const {
    const Pose &pose = pose_of(persona);
    const bool is_lost = persona.is_lost();
    const int room = height_ - row_ - 2;
    Face(display, width_ / 2, room * 58 / 100, room * 80 / 100)
        .draw(pose, accent_of(persona), is_lost || persona.state == "away" || persona.state == "sleeping", !is_lost && persona.state == "speaking", now);
    display.print(width_ - MARGIN, row_, font_, accent_of(persona), TextAlign::TOP_RIGHT, pose.mark);
    const std::string label = !is_connected ? "no broker" : is_lost ? "no persona" : persona.state == "away" ? "no agent" : persona.label;
    const Timer *timer = is_lost ? nullptr : timers.next();
    if (!timer) {
      display.print(width_ / 2, height_, font_, accent_of(persona), TextAlign::BOTTOM_CENTER, wrap(label, 1).rows[0].c_str());
      return;
    }
    const bool is_paused = timer->state == "paused";
    const std::string words = !persona.is_at_rest() ? label : (is_paused ? "paused: " : "") + timer->name;
    const std::string countdown = timers.countdown(*timer);
    display.print(MARGIN, height_, font_, is_paused ? GREY : TIMER, TextAlign::BOTTOM_LEFT, countdown.c_str());
    display.print(width_ - MARGIN, height_, font_, accent_of(persona), TextAlign::BOTTOM_RIGHT,
                  wrap(words, 1, width_of(countdown) + row_ / 2).rows[0].c_str());
  }

  void draw_ringing(Display &display, const Timer &timer, uint32_t now) const {
    const bool is_lit = now / 500 % 2;
    const Color band = is_lit ? RINGING : Color(0x502010);
    display.filled_rectangle(0, height_ / 2 - row_ * 3 / 2, width_, row_ * 5 / 2, band);
    // The font blends its edges with the background that it is given, which is black by default.
    display.print(width_ / 2, height_ / 2 - row_ / 4, font_, is_lit ? Color::BLACK : Color::WHITE, TextAlign::CENTER,
                  wrap(timer.name, 1).rows[0].c_str(), band);
    display.print(width_ / 2, height_, font_, RINGING, TextAlign::BOTTOM_CENTER, "any button stops it");
  }

  // `held` is the share of the hold that approves.
  void draw_question(Display &display, const Question &question, const Lines &text, float held) const {
    const Color amber(0xffb040);
    display.print(width_ / 2, -2, font_, amber, TextAlign::TOP_CENTER, question.is_approval() ? "Approve?" : "Needs you");
    for (size_t row = 0; row < text.rows.size(); row++)
      display.print(MARGIN, (row + 1) * row_ - 2, font_, Color::WHITE, text.rows[row].c_str());
    const char *keys = question.kind == "choice" ? "hold A: say the answer"
                       : !question.is_approval() ? "see another screen"
                       : text.is_whole           ? "hold A: approve   B: deny"
                                                 : "not all shown   B: deny";
    display.print(width_ / 2, height_, font_, amber, TextAlign::BOTTOM_CENTER, keys);
    display.filled_rectangle(0, height_ - 3, held * width_, 3, Color(0x00c853));
  }

  void draw_gauges(Display &display, bool is_connected, float volts) const {
    const int size = height_ / 16;
    for (int bar = 1; bar <= 3; bar++)
      display.filled_rectangle(MARGIN + (bar - 1) * size / 2, 2 + size - bar * size / 3, size / 3, bar * size / 3, is_connected ? GREY : RED);
    if (std::isnan(volts))
      return;
    const float charge = std::clamp((volts - 3.3f) / 0.85f, 0.0f, 1.0f);
    const int left = width_ - MARGIN - 2 * size - 2;
    display.rectangle(left, 2, 2 * size, size, GREY);
    display.filled_rectangle(left + 2 * size, 2 + size / 4, 2, size / 2, GREY);
    display.filled_rectangle(left, 2, 2 * size * charge, size, charge < 0.2f ? RED : GREY);
  }

 private:
  // Breaks between any two characters: a command's spaces matter, so none is dropped.
  Lines wrap(const std::string &text, size_t most_rows, int taken = 0) const {
    Lines lines;
    for (size_t at = 0; at < text.size();) {
      size_t end = at + 1;
      while (end < text.size() && (text[end] & 0xC0) == 0x80)
        end++;
      std::string character = text.substr(at, end - at);
      at = end;
      if (!font_->find_glyph(code_point(character)))
        character = "·", lines.is_whole = false;
      const bool is_last_row = lines.rows.size() == most_rows;
      const bool fits = width_of(lines.rows.back() + character + (is_last_row && at < text.size() ? "…" : "")) <= width_ - 2 * MARGIN - taken;
      if (!fits && is_last_row) {
        lines.rows.back() += "…";
        lines.is_whole = false;
        break;
      }
      if (!fits)
        lines.rows.emplace_back();
      lines.rows.back() += character;
    }
    return lines;
  }

  // Zero for bytes that are not UTF-8.
  static uint32_t code_point(const std::string &character) {
    const uint8_t lead = character[0];
    const size_t length = lead < 0x80 ? 1 : lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    uint32_t code = length == 1 ? lead : lead & (0x7F >> length);
    for (size_t at = 1; at < character.size(); at++)
      code = code << 6 | (character[at] & 0x3F);
    return length == character.size() ? code : 0;
  }

  int width_of(const std::string &text) const {
    int width, offset, baseline, height;
    font_->measure(text.c_str(), &width, &offset, &baseline, &height);
    return width + offset;
  }

  static constexpr int MARGIN = 3;
  static inline const Color GREY{0x9098a8}, RED{0xff1744}, TIMER{0xffe0a0}, RINGING{0xff8860};
  int width_ = 0, height_ = 0, row_ = 1;
  Font *font_ = nullptr;
};

}  // namespace embody
