// The three methods of ESPHome's MQTT client that the stick uses. The port comes from $BROKER_PORT.
#pragma once

#include <mosquitto.h>

#include <functional>
#include <map>
#include <string>

#include "esphome/core/component.h"

namespace esphome::mqtt {

struct Unpublished {
  explicit Unpublished(void *) {}
};

class HostClient : public Component {
 public:
  using Handler = std::function<void(const std::string &, const std::string &)>;

  HostClient(const char *host, const char *user, const char *password) : host_(host) {
    mosquitto_lib_init();
    client_ = mosquitto_new(nullptr, true, this);
    mosquitto_username_pw_set(client_, user, password);
    mosquitto_connect_callback_set(client_, [](mosquitto *client, void *self, int refusal) {
      auto &ours = *static_cast<HostClient *>(self);
      ours.is_connected_ = !refusal;
      for (const auto &[topic, _] : ours.handlers_)
        mosquitto_subscribe(client, nullptr, topic.c_str(), 0);
    });
    mosquitto_message_callback_set(client_, [](mosquitto *, void *self, const mosquitto_message *message) {
      const char *payload = static_cast<const char *>(message->payload);
      static_cast<HostClient *>(self)->handlers_.at(message->topic)(message->topic, {payload, payload + message->payloadlen});
    });
  }

  bool is_connected() const { return is_connected_; }
  void subscribe(const std::string &topic, Handler handler) { handlers_[topic] = handler; }
  void publish(const std::string &topic, const std::string &payload) {
    mosquitto_publish(client_, nullptr, topic.c_str(), payload.size(), payload.data(), 0, false);
  }

  float get_setup_priority() const override { return setup_priority::LATE; }

  void loop() override {
    for (int packet = 0; packet < 16; packet++) {
      if (mosquitto_loop(client_, 0, 1) != MOSQ_ERR_SUCCESS) {
        is_connected_ = false;
        mosquitto_connect(client_, host_, atoi(getenv("BROKER_PORT")), 15);
        return;
      }
    }
  }

 private:
  const char *host_;
  mosquitto *client_;
  std::map<std::string, Handler> handlers_;
  bool is_connected_ = false;
};

}  // namespace esphome::mqtt
