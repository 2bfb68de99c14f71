// Waits an hour in the way that its argument names, and prints how many minutes its clocks say have passed.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct timespec hour = {3600, 0};
static volatile sig_atomic_t signals;
static const char *way;
static int word, never[2];

static int is(const char *name) { return strcmp(way, name) == 0; }
static void count(int signal) { signals += signal != 0; }

static struct timespec in_an_hour(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  time.tv_sec += 3600;
  return time;
}

static void *sleep_and_exit(void *unused) {
  nanosleep(&hour, unused);
  puts("woke");
  fflush(stdout);
  _exit(0);
}

// A child that ends after half an hour sends SIGCHLD, which interrupts a traced program even if it is ignored.
static void interrupt_halfway(void) {
  if (fork() == 0) _exit(sleep(1800));
}

static int times_out(void) {
  struct timespec steady = in_an_hour(CLOCK_MONOTONIC), wall = in_an_hour(CLOCK_REALTIME);
  struct itimerspec once = {.it_value = hour}, thrice = {{1200, 0}, {1200, 0}}, at = {.it_value = wall};
  struct pollfd idle = {never[0], POLLIN, 0};
  struct epoll_event event;
  unsigned long long ticks;
  int timerfd = timerfd_create(CLOCK_REALTIME, 0), status;
  timer_t timer;
  fd_set readable;
  sigset_t none;
  FD_ZERO(&readable);
  FD_SET(never[0], &readable);
  sigemptyset(&none);
  signal(SIGALRM, count);

  if (is("nanosleep")) return syscall(SYS_nanosleep, &hour, NULL) == 0;
  if (is("sleep")) return sleep(3600) == 0;
  if (is("sleep-until")) return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &steady, NULL) == 0;
  if (is("futex")) return syscall(SYS_futex, &word, FUTEX_WAIT, 0, &hour) == -1 && errno == ETIMEDOUT;
  if (is("futex-until")) {
    int operation = FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME;
    return syscall(SYS_futex, &word, operation, 0, &wall, NULL, -1) == -1 && errno == ETIMEDOUT;
  }
  if (is("poll")) return poll(&idle, 1, 3600000) == 0 && idle.revents == 0;
  if (is("ppoll")) return ppoll(&idle, 1, &hour, &none) == 0 && idle.revents == 0;
  if (is("select")) {
    return select(never[0] + 1, &readable, NULL, NULL, &(struct timeval){3600, 0}) == 0 && !FD_ISSET(never[0], &readable);
  }
  if (is("epoll")) return epoll_wait(epoll_create1(0), &event, 1, 3600000) == 0;
  if (is("epoll_pwait2")) return syscall(441, epoll_create1(0), &event, 1, &hour, NULL, 0) == 0;
  if (is("sigtimedwait")) return sigtimedwait(&none, NULL, &hour) == -1 && errno == EAGAIN;
  if (is("timerfd-until")) return !timerfd_settime(timerfd, TFD_TIMER_ABSTIME, &at, NULL) && read(timerfd, &ticks, 8) == 8;
  if (is("timerfd-thrice")) {
    timerfd_settime(timerfd, 0, &thrice, NULL);
    return read(timerfd, &ticks, 8) + read(timerfd, &ticks, 8) + read(timerfd, &ticks, 8) == 24;
  }
  if (is("alarm")) return alarm(3600) == 0 && pause() == -1 && signals == 1;
  if (is("alarm-cancelled")) return alarm(60) == 0 && alarm(0) > 0 && sleep(3600) == 0 && signals == 0;
  if (is("posix-timer")) {
    return !timer_create(CLOCK_MONOTONIC, NULL, &timer) && !timer_settime(timer, 0, &once, NULL) && pause() == -1;
  }
  if (is("remainder")) return alarm(1800) == 0 && nanosleep(&hour, &hour) == -1 && nanosleep(&hour, NULL) == 0;
  if (is("interrupted-sleep")) return interrupt_halfway(), sleep(3600) == 0;
  if (is("interrupted-poll")) return interrupt_halfway(), poll(&idle, 1, 3600000) == 0;
  if (is("interrupted-ppoll")) return interrupt_halfway(), ppoll(&idle, 1, &hour, NULL) == 0;
  if (is("child")) return fork() == 0 ? _exit(sleep(3600)), 0 : wait(&status) > 0 && status == 0;
  if (is("last-thread")) {
    pthread_t thread;
    pthread_create(&thread, NULL, sleep_and_exit, NULL);
    pthread_exit(NULL);
  }
  return 0;
}

static void read_clocks(long seconds[6]) {
  struct timespec steady, boot, wall;
  struct timeval day, raw_day;
  clock_gettime(CLOCK_MONOTONIC, &steady);
  clock_gettime(CLOCK_BOOTTIME, &boot);
  gettimeofday(&day, NULL);
  syscall(SYS_clock_gettime, CLOCK_REALTIME, &wall);
  syscall(SYS_gettimeofday, &raw_day, NULL);
  memcpy(seconds, (long[]){steady.tv_sec, boot.tv_sec, day.tv_sec, time(NULL), wall.tv_sec, raw_day.tv_sec}, 6 * sizeof(long));
}

int main(int count, char **arguments) {
  long before[6], after[6];
  way = arguments[count - 1];
  read_clocks(before);
  if (pipe(never) != 0 || !times_out()) return 1;
  read_clocks(after);
  for (int clock = 0; clock < 6; clock++) printf("%ld ", (after[clock] - before[clock] + 30) / 60);
  printf("cpu %ld\n", (long)clock() / CLOCKS_PER_SEC / 60);
}
