// The character, in circles and rectangles.
#pragma once

#include <cmath>

#include "esphome/components/display/display.h"
#include "persona.h"

namespace embody {

using esphome::Color;
using esphome::display::Display;

enum Eyes { OPEN, SMILING, SHUT, HEARTS, CROSSES, SQUEEZED, HOLLOW, WINKING, ODD };

struct Pose {
  const char *name;
  Eyes eyes;
  // In hundredths of the head's height. `slant` lowers the lids towards the nose; `smile` lifts the corners.
  int size, lid, slant, gaze_x, gaze_y, smile, gape;
  const char *mark;
};

inline const Pose POSES[] = {
    {"idle", OPEN, 13, 0, 0, 0, 0, 5, 0, ""},
    {"listening", OPEN, 15, 0, 0, 0, -1, 2, 0, ")))"},
    {"thinking", OPEN, 13, 3, 0, 5, -4, 0, 0, "..."},
    {"speaking", OPEN, 13, 0, 0, 0, 0, 4, 9, ""},
    {"alert", OPEN, 16, 0, 0, 0, 0, 0, 4, "!"},
    {"sleeping", SHUT, 13, 0, 0, 0, 0, 0, 2, "zZ"},
    {"happy", SMILING, 13, 0, 0, 0, 0, 7, 10, ""},
    {"sad", OPEN, 13, 8, -10, 0, 3, -6, 0, ""},
    {"loving", HEARTS, 14, 0, 0, 0, 0, 6, 5, ""},
    {"shocked", ODD, 17, 0, 0, 0, 0, 0, 9, "!!"},
    {"angry", OPEN, 13, 8, 14, 0, 2, -5, 9, "#!"},
    {"mad", OPEN, 13, 11, 8, -4, 2, -5, 0, "#"},
    {"frustrated", SQUEEZED, 13, 0, 0, 0, 0, -2, 5, "@"},
    {"silly", WINKING, 13, 0, 0, 0, 0, 7, 6, ""},
    {"goofy", ODD, 13, 0, 0, 5, 4, 8, 10, "*"},
    {"exasperated", OPEN, 13, 13, 0, 0, 2, 0, 0, "~"},
    // States with a look of their own.
    {"working", OPEN, 13, 7, 3, 0, 5, 2, 0, ">_"},
    {"waiting", OPEN, 16, 0, 0, 0, -2, 3, 0, "?"},
    {"error", CROSSES, 11, 0, 0, 0, 0, -4, 4, "!"},
    {"away", OPEN, 12, 10, -3, 4, 2, 0, 0, ""},
    {"lost", HOLLOW, 12, 0, 0, 0, 0, -1, 0, ""},
};

struct Hue {
  const char *name;
  uint32_t rgb;
};

// The default palette, with its darkest colours lifted for a small screen.
inline const Hue HUES[] = {
    {"idle", 0x5f9dff},    {"listening", 0x00ddff}, {"speaking", 0x00c853},  {"waiting", 0xff6d00},
    {"working", 0xa040ff}, {"thinking", 0xffb000},  {"error", 0xff1744},     {"sleeping", 0x6050c0},
    {"away", 0x78909c},    {"lost", 0x606060},      {"happy", 0xffc107},     {"excited", 0xff6d00},
    {"loving", 0xff2d78},  {"playful", 0x00e5ff},   {"curious", 0x7c4dff},   {"sad", 0x2962ff},
    {"surprised", 0xeaeaea}, {"concerned", 0xff7043},
};

// The first row for a name that the table lacks.
template<typename Row, size_t N> const Row &named(const Row (&rows)[N], const std::string &name) {
  for (const Row &row : rows)
    if (name == row.name)
      return row;
  return rows[0];
}

inline const Pose &pose_of(const Persona &persona) {
  const std::string &state = persona.state, &expression = persona.expression;
  const bool has_own_look = (state == "working" && expression == "thinking") || (state == "waiting" && expression == "alert") ||
                            (state == "error" && expression == "frustrated") || (state == "away" && expression == "idle");
  return named(POSES, persona.is_lost() ? "lost" : has_own_look ? state : expression);
}

inline Color accent_of(const Persona &persona) {
  const bool shows_mood = persona.mood != "neutral" && persona.state != "sleeping" && (persona.is_at_rest() || persona.state == "speaking");
  return Color(named(HUES, persona.is_lost() ? "lost" : shows_mood ? persona.mood : persona.state).rgb);
}

class Face {
 public:
  Face(Display &screen, int x, int y, int height) : screen_(screen), x_(x), y_(y), unit_(height / 100.0f) {}

  void draw(const Pose &pose, Color accent, bool is_dim, bool is_talking, uint32_t now) {
    y_ += std::lround(1.5f * unit_ * std::sin(now % 4200 / 668.0f));
    const Color shell = is_dim ? Color(0x707684) : Color(0xe4e9f7);
    ink_ = is_dim ? Color(0x8a93a8) : Color(0xc8f6ff);
    visor_ = pose.slant > 10 ? Color(0x8a1530) : Color(0x18224e);
    stroke(0, -60, 0, -46, 2, shell);
    disc(0, -62, 7, accent);
    box(76, 16, 8, accent);
    box(68, 48, 36, shell);
    box(60, 41, 30, visor_);
    const bool is_blinking = now % 3700 < 150;
    for (int side : {-1, 1}) {
      if (!is_dim)
        disc(side * 43, 15, 6, Color(0x8a4670));
      eye(pose, side, is_blinking);
    }
    mouth(pose, is_talking ? 3 + 8 * std::fabs(std::sin(now % 62832 / 130.0f)) : pose.gape);
  }

 private:
  void eye(const Pose &pose, int side, bool is_blinking) {
    const float x = side * 26, y = -9, r = pose.size;
    Eyes kind = pose.eyes == WINKING ? (side > 0 ? SMILING : OPEN) : pose.eyes;
    if (is_blinking && (kind == OPEN || kind == ODD))
      kind = SHUT;
    switch (kind) {
      case SMILING:
        return curve(x, y + 4, r, -9, ink_);
      case SHUT:
        return curve(x, y + 2, r, 5, ink_);
      case HEARTS:
        for (int half : {-1, 1})
          disc(x + half * r / 2, y - r / 3, r * 0.58f, PINK);
        return triangle(x - r, y, x + r, y, x, y + r, PINK);
      case CROSSES:
        stroke(x - r, y - r, x + r, y + r, 2, ink_);
        return stroke(x - r, y + r, x + r, y - r, 2, ink_);
      case SQUEEZED:
        stroke(x + side * r, y - 9, x - side * r, y, 2, ink_);
        return stroke(x + side * r, y + 9, x - side * r, y, 2, ink_);
      case HOLLOW:
        disc(x, y, r, ink_);
        return disc(x, y, r - 3, visor_);
      default:
        break;
    }
    const int turn = kind == ODD ? -side : 1;
    const float look_x = x + turn * pose.gaze_x, look_y = y + turn * pose.gaze_y, iris = kind == ODD ? 6 : r * 0.68f;
    disc(x, y, r, ink_);
    disc(look_x, look_y, iris, Color(0x1a6cff));
    disc(look_x, look_y, iris * 0.55f, Color(0x080c20));
    disc(look_x - iris * 0.4f, look_y - iris * 0.4f, iris * 0.3f, Color::WHITE);
    if (pose.lid)
      lid(x, y - r, r + 2, pose.lid, -side * pose.slant);
  }

  // Column by column: two triangles would leave pixels in their seam.
  void lid(float x, float eye_top, float half_width, float depth, float slant) {
    const int reach = px(half_width), top = px(eye_top - 5);
    for (int column = -reach; column <= reach; column++) {
      const int edge = px(eye_top + depth + slant * column / (2 * reach));
      screen_.vertical_line(x_ + px(x) + column, y_ + top, edge - top + 1, visor_);
    }
  }

  void mouth(const Pose &pose, float gape) {
    if (gape && !pose.smile) {
      disc(0, 23, gape + 2, ink_);
      return disc(0, 23, gape - 1, THROAT);
    }
    const float y = pose.smile < 0 ? 27 : 18, deepest = pose.smile + std::copysign(gape, pose.smile);
    for (float bend = 0; bend < gape; bend += 2)
      curve(0, y, 13, pose.smile + std::copysign(bend, pose.smile), THROAT);
    curve(0, y, 13, deepest, ink_);
    if (gape)
      curve(0, y, 13, pose.smile / 2.0f, ink_);
    if (pose.eyes == WINKING)
      disc(5, y + deepest + 1, 5, PINK);
  }

  // A parabola whose middle sags by `bend`.
  void curve(float x, float y, float half_width, float bend, Color colour) {
    for (float t = -1; t <= 1; t += 0.08f)
      disc(x + t * half_width, y + bend * (1 - t * t), 1.8f, colour);
  }

  void stroke(float x1, float y1, float x2, float y2, float radius, Color colour) {
    for (float t = 0; t <= 1; t += 0.04f)
      disc(x1 + t * (x2 - x1), y1 + t * (y2 - y1), radius, colour);
  }

  // Centred, with round corners.
  void box(float half_width, float half_height, float radius, Color colour) {
    for (int row = -px(half_height); row <= px(half_height); row++) {
      const float into = std::fmax(0, std::abs(row) / unit_ - (half_height - radius));
      const int reach = px(half_width - radius + std::sqrt(std::fmax(0, radius * radius - into * into)));
      screen_.horizontal_line(x_ - reach, y_ + row, 2 * reach + 1, colour);
    }
  }

  void disc(float x, float y, float radius, Color colour) { screen_.filled_circle(x_ + px(x), y_ + px(y), px(radius), colour); }

  void triangle(float x1, float y1, float x2, float y2, float x3, float y3, Color colour) {
    screen_.filled_triangle(x_ + px(x1), y_ + px(y1), x_ + px(x2), y_ + px(y2), x_ + px(x3), y_ + px(y3), colour);
  }

  int px(float length) const { return std::lround(length * unit_); }

  static inline const Color PINK{0xff4f86}, THROAT{0x5a1028};
  Display &screen_;
  int x_, y_;
  float unit_;
  Color ink_, visor_;
};

}  // namespace embody
