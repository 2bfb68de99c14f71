//! The cluster's name server. It asks no other.

use std::io;
use std::net::{IpAddr, Ipv4Addr, UdpSocket};
use std::sync::Arc;

use shakedown_system::Routing;
use simple_dns::rdata::{A, CNAME, PTR, RData, SRV};
use simple_dns::{CLASS, Name, Packet, PacketFlag, RCODE, ResourceRecord};

use super::names::{self, Record};
use super::switch::FIRST_GUEST;
use crate::context::{Context, Notice};

const PORT: u16 = 53;
const SECONDS_TO_LIVE: u32 = 5;
const MOST_ALIASES: usize = 4;

/// It listens in this thread's network, the run's own, so that to look a name up needs no switch.
pub(crate) fn serve_names(context: Arc<Context>) -> io::Result<impl Future<Output = ()> + use<>> {
    Routing::open()?.add_own_address(FIRST_GUEST)?;
    let socket = UdpSocket::bind((FIRST_GUEST, PORT))?;
    socket.set_nonblocking(true)?;
    let socket = tokio::net::UdpSocket::from_std(socket)?;
    Ok(async move {
        let mut query = [0; 1500];
        loop {
            if let Ok((length, asker)) = socket.recv_from(&mut query).await
                && let Some(answer) = answer(&context, &query[..length], asker.ip())
            {
                let _ = socket.send_to(&answer, asker).await;
            }
        }
    })
}

fn answer(context: &Context, query: &[u8], asker: IpAddr) -> Option<Vec<u8>> {
    let mut reply = Packet::parse(query).ok()?.into_reply();
    let question = reply.questions.first()?.clone();
    reply.set_flags(
        PacketFlag::AUTHORITATIVE_ANSWER | PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE,
    );
    let mut next = Some(question.qname.clone());
    for _ in 0..MOST_ALIASES {
        let Some(name) = next.take() else { break };
        let records = look_up(context, &name.to_string().to_lowercase(), asker);
        if records.is_empty() {
            *reply.rcode_mut() = RCODE::NameError;
        }
        for record in records {
            let owned = |name: String| Name::new_unchecked(&name).into_owned();
            let data = match record {
                Record::Address(address) => RData::A(A::from(address)),
                Record::Alias(name) => RData::CNAME(CNAME(next.insert(owned(name)).clone())),
                Record::Server(name, port) => {
                    RData::SRV(SRV { priority: 0, weight: 100, port, target: owned(name) })
                }
                Record::Owner(name) => RData::PTR(PTR(owned(name))),
            };
            let record = ResourceRecord::new(name.clone(), CLASS::IN, SECONDS_TO_LIVE, data);
            reply.answers.extend(Some(record).filter(|it| next.is_some() || it.match_qtype(question.qtype)));
        }
    }
    reply.build_bytes_vec_compressed().ok()
}

fn look_up(Context { settings, server, overseer, .. }: &Context, name: &str, asker: IpAddr) -> Vec<Record> {
    if settings.hosts.iter().any(|host| host.eq_ignore_ascii_case(name)) {
        return vec![Record::Address(if asker == FIRST_GUEST { Ipv4Addr::LOCALHOST } else { FIRST_GUEST })];
    }
    let records = names::records(server, name);
    if records.is_empty() && names::is_foreign(server, name) {
        let pod = server
            .objects("pods", "")
            .into_iter()
            .find(|pod| pod.at("status.podIP") == asker.to_string().as_str());
        overseer.note(Notice::UnknownName { pod, name: name.to_owned() });
    }
    records
}
