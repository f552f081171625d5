// A command on Linux has a network of its own, so a program inside must carry its connections out to the gateway.
// It starts with every command. Perl does that in a millisecond, where Node takes forty and socat is seldom installed.

/**
 * Its arguments: the start of the sockets' paths, the ports, and the command. It listens before the command starts, and
 * stays outside the filter that denies the command Unix sockets. It loads no module, so constants are numbers.
 */
const SCRIPT = `
BEGIN { $SIG{__WARN__} = sub {}; delete $ENV{PERL_BADLANG} }
my ($prefix, $ports) = splice @ARGV, 0, 2;
for my $port (split /,/, $ports) {
  my $server;
  socket($server, 2, 1, 0) && bind($server, pack "SnC4x8", 2, $port, 127, 0, 0, 1) && listen($server, 512) or next;
  next if fork // 1;
  $SIG{CHLD} = "IGNORE";
  while (accept my $from, $server) {
    next if fork // 1;
    my $to;
    socket($to, 1, 1, 0) && connect($to, pack "SZ108", 1, "$prefix$port") or exit;
    ($from, $to) = ($to, $from) if fork;
    binmode $_ for $from, $to;
    select $to;
    $| = 1;
    while (sysread $from, my $data, 65536) { print $data or last }
    shutdown $to, 1;
    exit;
  }
  exit;
}
exec { $ARGV[0] } @ARGV;
exit 127;
`;

/** `-t` has Perl ignore PERL5OPT and PERL5LIB, which could load code that a command wrote. */
export const bridgeTo = (perl: string, socketPrefix: string, ports: readonly number[]): string[] => [
  ...[perl, "-t", "-e", SCRIPT],
  ...[socketPrefix, ports.join(",")],
];

/** Else Perl warns of a missing locale in the command's output. */
export const BRIDGE_VARIABLES: Record<string, string> = { PERL_BADLANG: "0" };
