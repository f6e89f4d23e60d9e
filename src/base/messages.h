#pragma once

#include <condition_variable>
#include <cstring>
#include <deque>
#include <thread>

#include "base/json.h"
#include "base/process.h"

// How a parent talks to a child that serves it: MessagePack, each message after its length. Both sides are one binary,
// so the form has no version.
namespace vkb {

inline constexpr int kRequestDescriptor = 0;
// Not standard output, where drivers, layers and the compiler print.
inline constexpr int kReplyDescriptor = 3;

inline std::string frame(const Json& message) {
  std::string body;
  Json::to_msgpack(message, body);
  const uint64_t length = body.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + body;
}

// Removes the first message from `received`, if all of it has arrived.
inline std::optional<Json> take_message(std::string& received) {
  uint64_t length = 0;
  if (received.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, received.data(), sizeof length);
  if (received.size() - sizeof length < length) return std::nullopt;
  Json message = Json::from_msgpack(received.substr(sizeof length, length));
  received.erase(0, sizeof length + length);
  return message;
}

inline void reply_to_parent(const Json& reply) {
  if (!write_descriptor(kReplyDescriptor, frame(reply))) exit_as_orphan();
}

// Reads on a thread of its own, so that the child ends with its parent even while a request hangs.
class Inbox {
 public:
  Inbox() {
    std::thread([this] {
      std::string received;
      while (read_descriptor(kRequestDescriptor, received)) {
        while (auto request = take_message(received)) {
          const std::scoped_lock lock(mutex_);
          requests_.push_back(std::move(*request));
          arrived_.notify_one();
        }
      }
      exit_as_orphan();
    }).detach();
  }

  Json next() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return !requests_.empty(); });
    Json request = std::move(requests_.front());
    requests_.pop_front();
    return request;
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Json> requests_;
};

}  // namespace vkb
