#include "io/ros/dds/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "io/named_option.h"

#define MAX_DOMAIN_ID 232
#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.:_-"

#define XML(text) "<CycloneDDS><Domain>" text "</Domain></CycloneDDS>"
#define PEER(address) XML("<Discovery><Peers><Peer address='" address "'/></Peers></Discovery>")

/* A port that is numbered by an index can be found without multicast, and a domain has room for 120
 * of them. Participants come and go, so none may rely on another's endpoints. */
#define EVERYWHERE                                                                                 \
    XML("<Discovery><ParticipantIndex>auto</ParticipantIndex>"                                     \
        "<MaxAutoParticipantIndex>119</MaxAutoParticipantIndex></Discovery>"                       \
        "<Internal><SocketReceiveBufferSize max='16MiB'/>"                                         \
        "<BuiltinEndpointSet>full</BuiltinEndpointSet>"                                            \
        "<MaxSampleSize>272MiB</MaxSampleSize></Internal>")

#define NO_MULTICAST XML("<General><AllowMulticast>false</AllowMulticast></General>")

/* A node that starts later announces itself on an interface that we do not hear, so it finds us
 * only at our next announcement: by default, after up to 8 s. Loopback carries whole datagrams. */
#define ON_LOOPBACK                                                                                \
    XML("<Discovery><SPDPInterval>400ms</SPDPInterval></Discovery>"                                \
        "<General><MaxMessageSize>65500B</MaxMessageSize><FragmentSize>64000B</FragmentSize>"      \
        "<MaxRexmitMessageSize>65500B</MaxRexmitMessageSize></General>")

/* What is sent from the loopback address cannot leave the machine. A node on Cyclone has no port
 * that could be guessed, but hears a multicast on any interface. */
const char ros_loopback_xml[] =
    XML("<General><Interfaces><NetworkInterface address='127.0.0.1' multicast='true'/></Interfaces>"
        "<AllowMulticast>spdp</AllowMulticast></General>") PEER("127.0.0.1");

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static bool variable_is(const char *name, const char *word) {
    return dw_text_is_word(variable(name), strlen(variable(name)), word);
}

static dw_status read_domain_id(uint32_t *id, dw_error *error) {
    const char *text = variable("ROS_DOMAIN_ID");
    double number = 0;
    if (*text && !(dw_parse_number(text, 0, MAX_DOMAIN_ID, &number) && number == floor(number)))
        return dw_fail(error, DW_ERROR_USAGE,
                       "ROS_DOMAIN_ID is '%.40s'; it must be a whole number from 0 to %d", text,
                       MAX_DOMAIN_ID);
    *id = (uint32_t)number;
    return DW_OK;
}

static dw_status add_peers(ros_settings *settings, const char *peers, dw_error *error) {
    for (const char *host = peers; *(host += strspn(host, "; "));) {
        int length = (int)strspn(host, HOST_LETTERS);
        if (!length ||
            !dw_text_append(settings->xml, sizeof settings->xml, "," PEER("%.*s"), length, host))
            return dw_fail(error, DW_ERROR_USAGE,
                           "ROS_STATIC_PEERS is '%.60s'; it must be a short list of hosts, with "
                           "';' between them",
                           peers);
        host += length;
    }
    return DW_OK;
}

static void describe_reach(ros_settings *settings, bool lan_was_asked) {
    const char *who = "on this machine only; --lan reaches others", *unseen = "";
    if (settings->lan)
        who = "on the network: DDS has no token, so anyone there can read these topics and publish "
              "on them";
    else if (lan_was_asked)
        who = "on this machine only, as ROS's environment variables say";
    if (*variable("ROS_DISCOVERY_SERVER"))
        unseen = "; nodes that use ROS_DISCOVERY_SERVER are out of reach";
    if (strstr(variable("RMW_IMPLEMENTATION"), "zenoh"))
        unseen = "; nodes on rmw_zenoh are out of reach, since they do not use DDS";
    dw_text_append(settings->reach, sizeof settings->reach, "ROS 2 domain %u, %s%s",
                   settings->domain_id, who, unseen);
}

dw_status ros_settings_read(bool lan, ros_settings *settings, dw_error *error) {
    const char *range = "ROS_AUTOMATIC_DISCOVERY_RANGE", *peers = variable("ROS_STATIC_PEERS");
    bool only_peers = variable_is(range, "LOCALHOST");
    bool confined = variable_is("ROS_LOCALHOST_ONLY", "1") || variable_is(range, "OFF") ||
                    (only_peers && !*peers);
    *settings = (ros_settings){.lan = lan && !confined, .xml = EVERYWHERE};
    DW_TRY(read_domain_id(&settings->domain_id, error));
    describe_reach(settings, lan);
    if (!settings->lan) {
        dw_text_append(settings->xml, sizeof settings->xml, ",%s", ON_LOOPBACK);
        return DW_OK;
    }
    if (only_peers)
        dw_text_append(settings->xml, sizeof settings->xml, ",%s", NO_MULTICAST PEER("127.0.0.1"));
    return add_peers(settings, peers, error);
}
