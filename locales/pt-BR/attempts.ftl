### Why an attempt failed. Attempts are stored with these codes and the names of their arguments, so keep both.

## The receiver's answer

attempt-head-too-large = Os cabeçalhos da resposta do servidor passam de { $max } KiB. Envie menos cabeçalhos, ou mais curtos.
attempt-at-callback = Isto ocorreu na URL de callback de uma cobrança. { $cause }
attempt-challenge = Um firewall respondeu com um desafio para navegadores, e a requisição não chegou ao destino. Libere o caminho do webhook, ou o endereço do remetente, na proteção contra robôs do firewall.
attempt-http-status = O servidor respondeu { $status }; somente 2xx conta como sucesso.
attempt-not-http = A resposta do servidor não era HTTP. Confira o protocolo e a porta da URL.
attempt-oauth2-late = O endpoint de token em { $origin } não entregou um token a tempo. Verifique se ele está no ar.
attempt-oauth2-no-token = O endpoint de token em { $origin } respondeu { $status }, mas sem um JSON com access_token. Confira a URL do token.
attempt-oauth2-refused = O endpoint de token em { $origin } respondeu { $status }. Confira a URL do token, o ID do cliente, o segredo do cliente e o escopo, audience ou resource.
attempt-oauth2-unreachable = Nenhum token veio de { $origin }. { $cause }
attempt-redirect = O servidor respondeu { $status } com Location: { $location }. Redirecionamentos não são seguidos. Cadastre a URL completa que trata os webhooks, com os parâmetros; *** marca uma parte oculta. Não cadastre uma página inicial ou de login, que responde 200 e descarta o evento.
attempt-timeout = O servidor não respondeu em { $limit }. Verifique se nenhum firewall o bloqueia e responda antes de qualquer trabalho demorado.

## Reaching the receiver

attempt-connect-timeout = Não foi possível conectar a tempo. Verifique se o servidor está no ar e se nenhum firewall o bloqueia.
attempt-connection-closed = O servidor encerrou a conexão sem responder. Procure no log dele uma queda ou um reinício.
attempt-connection-refused = O servidor recusou a conexão. Verifique se ele está no ar e escuta na porta da URL.
attempt-lookup-timeout = A consulta DNS de { $name } não terminou a tempo. Verifique os servidores DNS do domínio.
attempt-no-ipv6-route = O endereço IPv6 do servidor não está acessível. Dê a ele também um endereço IPv4.
attempt-private-address = { $address } é um endereço privado ou reservado. Use uma URL acessível pela internet.
attempt-private-name = O nome { $name } leva apenas a endereços privados ou reservados. Aponte-o para um endereço acessível pela internet.
attempt-proxy-cannot-reach = O proxy do remetente não alcançou { $to } ({ $status }). Verifique se o servidor está no ar e se o firewall libera o endereço do remetente.
attempt-proxy-forbids = O proxy do remetente não permite conexões com { $to }. Use a porta 443 ou fale com o remetente.
attempt-unknown-host = O nome { $name } não foi encontrado. Confira a grafia da URL e os registros de DNS.
attempt-unreachable = Não foi possível alcançar o servidor: { $cause }. Verifique se ele está no ar e se nenhum firewall o bloqueia.

## TLS

attempt-certificate-expired = O certificado do servidor expirou. Renove-o.
attempt-certificate-not-valid-yet = O certificado do servidor ainda não é válido. Instale um cuja validade já tenha começado.
attempt-certificate-refused = O certificado do servidor foi recusado: { $cause }. Instale um novo, de uma autoridade pública.
attempt-certificate-self-signed = O certificado do servidor é autoassinado. Instale um de uma autoridade pública, com os certificados intermediários.
attempt-certificate-unknown-issuer = O certificado do servidor é de uma autoridade desconhecida ou veio sem os certificados intermediários. Envie a cadeia completa de uma autoridade pública ou peça ao remetente que confie na sua.
attempt-certificate-untrusted = O certificado do servidor é autoassinado, de uma autoridade desconhecida ou veio sem a cadeia. Instale um de uma autoridade pública, com os certificados intermediários.
attempt-certificate-wrong-name = O certificado do servidor é de outro domínio. Instale um que inclua o host da URL ou corrija a URL.
attempt-client-certificate-refused = O servidor exige um certificado de cliente e não aceitou o do remetente ({ $alert }). Peça ao remetente a autoridade certificadora e faça o servidor confiar nela, ou dê ao webhook um certificado próprio.
attempt-tls = O TLS falhou: { $cause }. Verifique a configuração TLS e o log do servidor.
attempt-tls-closed = O servidor encerrou a conexão durante a negociação TLS. Alguns fazem isso quando não têm certificado para este domínio, nada mais novo que o TLS 1.1 ou nenhuma cifra em comum. O log dele diz qual é o caso.
attempt-tls-not-served = A resposta do servidor não era TLS. Verifique se a porta da URL atende HTTPS.
attempt-tls-nothing-shared = O servidor recusou a negociação antes de mostrar um certificado. Ele não tem cifra ou curva em comum com o remetente, ou não tem certificado para este domínio. Ative uma cifra ECDHE com AES, na curva P-256.
attempt-tls-too-old = O servidor não oferece nada mais novo que o TLS 1.1. Ative o TLS 1.2 ou 1.3.

## Faults of our own. A merchant is shown only the first.

attempt-our-fault = Uma falha do remetente interrompeu esta tentativa. Ela não entra na contagem.
attempt-dns-lookup-failed = O pixhook não conseguiu fazer uma consulta de DNS: { $cause }.
attempt-dns-down = O pixhook não conseguiu consultar { $name }, e seus servidores DNS também não responderam sobre outro nome.
attempt-dns-lookup-lost = O pixhook perdeu uma consulta de DNS: { $cause }.
attempt-dns-lookup-not-started = O pixhook não conseguiu iniciar uma consulta de DNS: { $cause }.
attempt-no-local-port = O pixhook não encontrou uma porta local livre: { $cause }.
attempt-no-socket = O pixhook não conseguiu abrir uma conexão: { $cause }.
attempt-node-stopped = O nó que fazia o envio parou antes de a resposta chegar.
attempt-proxy-credentials = O pixhook não conseguiu usar o proxy de saída em { $proxy }: ele recusou as credenciais de PIXHOOK_EGRESS_PROXY.
attempt-proxy-failed = O pixhook não conseguiu usar o proxy de saída em { $proxy }: { $cause }.
attempt-proxy-silent = O pixhook não conseguiu usar o proxy de saída em { $proxy }: ele não respondeu.

## These stand for an error that was stored with its kind and no code.

kind-blocked-address = A URL leva a um endereço que o remetente não pode chamar. Use uma URL acessível pela internet.
kind-certificate-expired = O certificado do servidor expirou ou ainda não é válido. Instale um que esteja dentro da validade.
kind-client-certificate-refused = O servidor não aceitou o certificado de cliente do remetente. Peça ao remetente a autoridade certificadora e faça o servidor confiar nela.
kind-http-status = O servidor respondeu com um status que não conta como sucesso.
kind-interrupted = O resultado não foi registrado: a entrega foi cancelada em pleno envio, o nó parou, ou o banco de dados recusou o registro.
kind-invalid-response = A resposta do servidor não era HTTP/1.1 válido. Confira o protocolo e a porta da URL.
kind-oauth2 = O endpoint de token não entregou um token. Confira a configuração OAuth 2 do webhook.
kind-redirect = O servidor respondeu com um redirecionamento. Redirecionamentos não são seguidos. Cadastre a URL completa que trata os webhooks, com os parâmetros, e não uma página inicial ou de login.
kind-timeout = O servidor não respondeu a tempo. Verifique se nenhum firewall o bloqueia e responda antes de qualquer trabalho demorado.
kind-tls = A negociação TLS falhou. Verifique se a porta da URL atende HTTPS com TLS 1.2 ou 1.3 e se exige certificado de cliente.
kind-unknown-host = O nome de host da URL não foi encontrado. Confira a grafia e os registros de DNS.
kind-unreachable = Não foi possível alcançar o servidor. Verifique se ele está no ar e se nenhum firewall o bloqueia.

## Dialetos de arquivos
attempt-bad-template = O dialeto { $dialect } não consegue escrever esta requisição. Linha { $line } do arquivo: { $cause }. Adicione uma versão corrigida e reenvie a entrega.
attempt-status-not-listed = O servidor respondeu { $status }; neste dialeto somente { $listed } conta como sucesso.
