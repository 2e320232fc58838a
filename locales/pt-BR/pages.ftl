### The texts of the console and the portal.

## Words that several pages use

account = Conta
account-inactive-advice = As chaves de API são recusadas e as entregas ficam em espera.
account-number = Conta { $id }
accounts = Contas
actions = Ações
active = Ativa
add-a-webhook = Adicionar webhook
audit-log = Auditoria
backlog = Na fila
being-sent-now = Enviando agora
bulk-replays = Reenvios em lote
jobs = Tarefas
change-password = Alterar senha
created = Criação
delivered = Entregue
deliveries = Entregas
description-optional = Descrição (opcional)
done = Concluído
edit = Editar
email = E-mail
endpoint = Endpoint
expired = Expirada
failed = Com falha
failed-or-expired = Com falha ou expiradas
failing = Falhando
filter = Filtrar
filters = Filtros
finished = Término
fypay-key = Chave FyPay
invite-a-user = Convidar usuário
last-success = Último sucesso
name = Nome
no-deliveries-yet = Nenhuma entrega ainda
no-match-advice = Remova um filtro ou amplie o período.
no-signing-key = A conta ainda não tem chave FyPay.
no-webhooks-advice = Adicione a URL de um servidor que deva ser avisado dos pagamentos.
no-webhooks-yet = Nenhum webhook ainda
operators = Operadores
overview = Visão geral
paused = Pausado
replay-in-bulk = Reenviar em lote…
revoke = Revogar
revoke-question = As chamadas com { $name } serão recusadas imediatamente.
role = Perfil
running = Em andamento
save = Salvar
search = Buscar
see-all = Ver tudo
status = Status
this-account-is-inactive = Esta conta está inativa
token = Token
tokens = Tokens
waiting = Aguardando
webhook-id = ID do webhook
webhooks = Webhooks

## Accounts and their keys

account-active-hint = Em uma conta inativa, as chaves de API são recusadas, as entregas esperam e o portal fica somente para leitura.
account-ids = Ids das contas
account-reference = Referência da conta
account-reference-hint = O seu próprio id deste lojista, como mer_8f3a2c. Os publicadores podem enviá-lo como account_reference.
event-patterns = Grupos de eventos (opcional)
event-patterns-hint = * recebe todos os eventos, e pix.payout.* todos os que começam assim. Ambos também recebem os tipos que forem criados depois.
follows-callback-url = Seguir a URL de cada cobrança
follows-callback-url-hint = Um evento que tem uma URL de retorno é enviado para ela. Cabeçalhos personalizados, tokens OAuth 2 e o certificado de cliente só vão para o host deste webhook.
secret-replaced = Segredo trocado
callback-url = URL de retorno
account-id-hint = O número que os publicadores enviam como account_id. Deixe em branco para usar o próximo livre.
accounts-intro = Uma para cada lojista. A busca encontra uma conta por ID ou nome.
add-an-account = Adicionar conta
allowed-addresses = Endereços permitidos
allowed-addresses-hint = Endereços IP ou redes, separados por vírgula: 203.0.113.7, 198.51.100.0/24.
api-keys = Chaves de API
confirm-password-hint = Para confirmar que é você.
edit-the-account = Editar a conta
id-optional = ID (opcional)
key = Chave
make-an-api-key = Criar chave de API
make-the-key = Gerar a chave
new-api-key-advice = O lojista chama a API com este par, a partir dos endereços que você informou.
new-signing-key-advice = A partir de agora ela assina todos os webhooks FyPay desta conta. Configure-a em cada receptor.
no-accounts-advice = Adicione o primeiro lojista, com o ID que os seus sistemas usam.
no-accounts-yet = Nenhuma conta ainda
no-api-keys = Nenhuma chave de API
no-api-keys-advice = Crie uma para que o lojista gerencie webhooks por código.
no-signing-key-advice = Até que uma seja gerada, as requisições FyPay saem sem assinatura.
no-users-advice = Convide alguém da equipe do lojista para que use o portal por conta própria.
nobody-can-sign-in-yet = Ninguém tem acesso ainda
permission-read-hint = Ver webhooks, entregas e eventos.
permission-write-hint = Alterar webhooks e reenviar entregas.
permissions = Permissões
portal-users = Usuários do portal
rotate-the-key = Trocar a chave
signing-key-intro = Uma única chave assina todos os webhooks FyPay da conta. Os de outros dialetos têm segredos próprios.
signing-key-warning = A nova chave substitui esta na hora, inclusive nas novas tentativas. Prepare-se para atualizar os receptores.
the-new-api-key = A nova chave de API
the-new-fypay-key = A nova chave FyPay
your-password = Sua senha

## The audit log

action = Ação
audit-intro = Todas as alterações, feitas aqui, no portal, por API ou por comando.
details = Detalhes
id-of-what-was-changed = ID do item alterado
no-audit-match-advice = Remova um filtro, ou digite só parte de um nome ou de uma ação.
no-entry-matches = Nenhum registro encontrado
when = Quando
who = Quem

## Bulk replays and cancellations

already-delivered = Já entregues
answer-no = Não
answer-yes = Sim
bulk-replay = Reenvio em lote
cancel-count =
    { $count ->
        [1] Cancelar { $count } entrega
       *[other] Cancelar { $count } entregas
    }
cancel-pending-deliveries = Cancelar entregas pendentes
cancel-the-rest = Cancelar o restante…
cancellation = Cancelamento
cancellation-intro = Para eventos que não devem sair. As entregas ficam com falha, e só um administrador pode reenviá-las.
cancellation-progress-hint = O processo continua se você fechar esta página.
count = Contar
count-is-lower-bound = A contagem para depois de um milhão, então pode haver mais.
event-match-count =
    { $count ->
        [1] { $count } evento encontrado
       *[other] { $count } eventos encontrados
    }
event-erased = Este evento foi apagado
event-erased-advice = Seu conteúdo foi removido em definitivo, junto com os cabeçalhos das requisições e as respostas do receptor. Não é possível reenviá-lo.
event-retracted = Este evento foi anulado
event-retracted-advice = Um operador declarou que ele é falso. Desconsidere-o.
send-retracted = Enviar mesmo anulado
send-retracted-question = Este evento foi declarado falso. Enviá-lo ao lojista mesmo assim?
filter-required = Escolha um filtro ou marque a caixa para incluir tudo.
left-out-cancelled =
    { $count ->
        [1] { $count } entrega fica de fora por cancelamento ou anulação.
       *[other] { $count } entregas ficam de fora por cancelamento ou anulação.
    }
catch-up = Recuperar eventos
catch-up-intro = Envia a este webhook os eventos dos tipos dele que não chegaram a nenhum webhook da conta, nem estão a caminho de um. Repetir não envia nada duas vezes.
catch-up-is-lower-bound = A contagem parou antes do fim, então pode haver mais. Todos serão enviados.
catch-up-paused = Este webhook está pausado, então os eventos esperam até que ele seja retomado.
catch-up-removed = Os eventos até { $time } não estão mais guardados e não podem ser enviados.
send-them = Enviar os eventos
left-out-deleted =
    { $count ->
        [1] { $count } entrega fica de fora porque o webhook dela foi excluído.
       *[other] { $count } entregas ficam de fora porque os webhooks delas foram excluídos.
    }
left-out-deleted-advice = Outro webhook da conta pode recuperar esses eventos.
left-out-retrying =
    { $count ->
        [1] { $count } entrega pendente fica de fora e segue com suas próprias tentativas.
       *[other] { $count } entregas pendentes ficam de fora e seguem com suas próprias tentativas.
    }
match-count =
    { $count ->
        [1] { $count } entrega encontrada
       *[other] { $count } entregas encontradas
    }
matched = Encontradas
new-bulk-replay = Novo reenvio em lote
no-bulk-replays-yet = Nenhum reenvio em lote ainda
no-jobs-yet = Nenhuma tarefa ainda
no-replays-advice = Comece um para ver quantas entregas ele incluiria, antes de enviar qualquer coisa.
progress = Progresso
replay-count =
    { $count ->
        [1] Reenviar { $count } entrega
       *[other] Reenviar { $count } entregas
    }
replay-intro = Envia as entregas de novo com os mesmos IDs, depois do tráfego normal e no ritmo que cada receptor aguenta.
replay-progress-hint = O processo continua se você fechar esta página. Uma entrega é ignorada se foi entregue ou alterada nesse meio-tempo, ou se o webhook foi excluído.
replays-intro = Depois de uma queda, envie de novo tudo o que falhou desde que ela começou.
jobs-intro = Reenvios em lote, cancelamentos, anulações e apagamentos. Cada um continua por conta própria até terminar.
requeued = De volta à fila
retract-count =
    { $count ->
        [1] Anular { $count } evento
       *[other] Anular { $count } eventos
    }
retract-delivered-count =
    { $count ->
        [1] { $count } já foi entregue.
       *[other] { $count } já foram entregues.
    }
retract-events = Anular os eventos, pois são falsos
retract-hint = Eles também saem do feed de eventos, e os lojistas não podem reenviá-los. Não é possível desfazer.
retract-pending-count =
    { $count ->
        [1] { $count } entrega pendente será cancelada.
       *[other] { $count } entregas pendentes serão canceladas.
    }
retracted = Evento anulado
retracted-events = Eventos anulados
retraction = Anulação
erasure = Apagamento
erasure-by-text = Contendo um texto
erasure-by-list = Repetido após uma restauração
incomplete = Incompleto
remains = Resta
see-already-delivered = Ver as já entregues
see-the-deliveries = Ver as entregas
skipped = Ignoradas
started = Início
still-pending = Ainda pendentes
stop = Interromper
stop-cancellation-question = As entregas que ele ainda não alcançou serão enviadas. Interromper?
take-everything = Sem filtro, incluir tudo

## Deliveries and their filters

any = Qualquer
attempt-number = Tentativa { $number }
attempts = Tentativas
cancel-pending-link = Cancelar pendentes…
clear = Limpar
deliveries-by-end-to-end-id = Entregas com este ID end-to-end
deliveries-by-transaction-id = Entregas com este ID de transação
deliveries-of-this-event = Entregas deste evento
deliveries-to-this-webhook = Entregas para este webhook
deliveries-with-this-external-id = Entregas com este ID externo
delivery-held-advice = A espera não gasta tentativas.
held-account-inactive = A conta está inativa.
held-concurrency = Ela sai quando houver uma vaga para o endpoint.
held-ordering = Outra entrega com a mesma chave de ordenação precisa terminar antes.
held-rate-limit = O webhook já envia no ritmo máximo que o seu limite permite.
held-sending-paused = Todos os envios estão pausados.
held-too-many-requests = O endpoint respondeu 429, então o webhook faz um intervalo.
held-until = O intervalo termina em { $time }.
held-webhook-paused = O webhook está pausado.
delivery-id = ID da entrega
end-to-end-id = ID end-to-end
event-accepted = Evento aceito
event-id = ID do evento
event-type = Tipo de evento
exact-bytes = Os bytes exatos, como foram assinados
export-csv = Exportar CSV
external-id = ID externo
more-filters = Mais filtros
newest-first = Mais recentes primeiro
next-attempt = Próxima tentativa
no-deliveries-advice = Abra um webhook e envie um evento de teste para ver a primeira.
no-delivery-matches = Nenhuma entrega encontrada
nothing-found-advice = O ID precisa estar completo e exato.
nothing-was-found = Nada foi encontrado
reason = Motivo
replay = Reenviar
replayed = Reenviada
original-text = Texto original, em inglês
request-body = Corpo da requisição
results-for = Resultados para “{ $text }”
since = Desde
transaction-id = ID da transação
attempt-evidence = Para onde foi, e seus cabeçalhos
resent-after-token-refused = O destino recusou o token, e a requisição foi reenviada na hora com um novo.
resent-after-connection-closed = A conexão foi fechada, e a requisição foi reenviada na hora. O destino pode tê-la recebido duas vezes.
request-headers = Cabeçalhos da requisição
response-headers = Cabeçalhos da resposta
the-receivers-reply = Resposta do receptor
until = Até

## Events

events-by-end-to-end-id = Eventos com este ID end-to-end
events-by-external-id = Eventos com este ID externo
events-by-idempotency-key = Eventos com esta chave de idempotência
events-by-transaction-id = Eventos com este ID de transação
events-intro = Tudo o que foi publicado, mesmo que nenhum webhook assinasse o evento.
idempotency-key = Chave de idempotência
no-delivery = Nenhuma entrega
no-delivery-advice = Nenhum webhook assinava este tipo quando o evento foi aceito.
no-event-matches = Nenhum evento encontrado
no-event-matches-so-far = Nenhum evento encontrado até aqui
no-events-advice = Cada um aparece aqui assim que é aceito.
no-events-yet = Nenhum evento ainda
no-match-so-far-advice = A próxima página procura entre os mais antigos.
payload = Payload

## The frame, tables and times

accepted = Aceito em
all-sending-is-paused = Todos os envios estão pausados
are-you-sure = Tem certeza?
attempt-count =
    { $count ->
        [1] { $count } tentativa
       *[other] { $count } tentativas
    }
began = começou
brake-on-since = O freio de emergência está acionado desde { $time }. Os eventos continuam sendo aceitos e ficam em espera.
brake-on-a-copy = Este banco de dados é uma cópia restaurada de outro e enviaria a lojistas reais. Retome apenas se ele substituir o original.
close = Fechar
copied = Copiado
copy = Copiar
event = Evento
go-back = Voltar
last-result = Último resultado
last-signed-in = Último acesso
never = Nunca
new-password = Nova senha
new-password-again = Repita a nova senha
new-password-hint = No mínimo 12 caracteres.
new-password-link = Novo link de senha
next-page = Próxima página
no-password-yet = Ainda não definiu a senha
remove = Remover
remove-user-question = { $email } será desconectado e não poderá entrar de novo. Os links de senha que criou deixam de funcionar.
resume-sending = Retomar os envios
search-hint-console = ID de entrega, de evento ou de pagamento, ou conta
search-hint-portal = ID de entrega, de evento, end-to-end, externo ou de transação
secret-copied = Já copiei para um lugar seguro
secret-shown-once = Este valor só é exibido desta vez.
sign-out = Sair
skip-to-the-content = Pular para o conteúdo
span-days = { $days } dias
time-ago = há { $span }
time-ahead = em { $span }

## Signing in, users and tokens

cannot-change-yourself = Você não pode se remover nem mudar o próprio perfil. Peça a outro administrador.
change-the-role = Mudar o perfil
their-tokens = Revogar os tokens que essa pessoa criou
their-tokens-hint = Cada um continua funcionando se você não o marcar. Revogar um token interrompe todo serviço que o usa.
change-password-intro = Isto encerra as suas sessões em todos os dispositivos.
choose-a-password = Escolha uma senha
invite-operator-intro = A pessoa usará este console e verá todas as contas.
invite-portal-user-intro = A pessoa usará o portal e verá somente esta conta.
make-a-token = Criar token
make-the-link = Gerar o link
new-token-advice = Envie-o no cabeçalho Authorization, depois da palavra Bearer.
no-tokens = Nenhum token
no-tokens-advice = Crie um para o serviço que vai publicar os eventos.
operators-intro = As pessoas que usam este console. A equipe de um lojista fica na página da conta dele.
password = Senha
password-link-advice = Repasse o link você mesmo: nenhum e-mail é enviado. Ele funciona uma vez, até { $time }.
password-link-title = Link para definir a senha
present-password = Senha atual
set-the-password = Definir a senha
sign-in = Entrar
sign-in-help-console = Não tem senha? Peça um link a um administrador. O primeiro operador é criado com
sign-in-help-portal = Não tem senha ou a esqueceu? Abra o portal pelo painel do seu provedor ou peça ao suporte um link para defini-la.
the-new-token = O novo token
token-name-hint = É por ele que a auditoria identifica o token.
token-role-hint = Um administrador faz tudo. O suporte lê, reenvia, recupera eventos e envia testes. Um leitor só lê. Um painel só cria links do portal, um publicador só publica, e métricas só lê /metrics.
tokens-intro = Para os seus serviços que publicam eventos e para scripts que chamam a API administrativa.
user-email-hint = É com ele que a pessoa entra. Nenhum e-mail é enviado: você recebe um link para repassar.
user-role-hint = Um administrador vê e altera. Um leitor só vê. No console, o suporte também reenvia, recupera eventos e envia testes.
wrong-email-or-password = E-mail ou senha incorretos.

## The overview

accepted-count =
    { $count ->
        [1] { $count } evento aceito
       *[other] { $count } eventos aceitos
    }
all-is-well = Tudo em ordem
all-is-well-detail = Nada está atrasado e nenhum endpoint está falhando.
backlog-now = Na fila agora
behind = Atrasado
bad-template-count =
    { $count ->
        [1] { $count } entrega não foi enviada porque o template de um dialeto falhou
       *[other] { $count } entregas não foram enviadas porque o template de um dialeto falhou
    }
bad-template-advice = As tentativas mostram a linha e a causa. Adicione uma versão corrigida do arquivo e depois reenvie as entregas.
behind-advice = Há entregas esperando a vez. As causas comuns são respostas lentas, respostas 429 e um limite baixo no webhook.
behind-count =
    { $count ->
        [1] { $count } endpoint está atrasado
       *[other] { $count } endpoints estão atrasados
    }
endpoints-behind = Endpoints atrasados
chart-empty = Nenhuma entrega deste período terminou
chart-empty-advice = Para começar, adicione uma conta com um webhook e crie um token para o seu publicador.
deliveries-by-outcome = Entregas por resultado
deliveries-made = Entregas feitas
endpoints-failing-advice = Cada entrega segue o seu calendário de tentativas. Os outros endpoints não são afetados.
every-minutes = a cada { $minutes } min
expired-cause = Um atraso do nosso lado fez o prazo de envio passar.
expired-count =
    { $count ->
        [1] { $count } entrega expirou neste período
       *[other] { $count } entregas expiraram neste período
    }
failed-attempt-count =
    { $count ->
        [1] { $count } tentativa com falha
       *[other] { $count } tentativas com falha
    }
failing-count =
    { $count ->
        [1] { $count } endpoint está falhando
       *[other] { $count } endpoints estão falhando
    }
failing-endpoints = Endpoints falhando
held-count = { $number } em espera
mean-from-acceptance = Média, desde o aceite
pause-all-question = Nada será enviado a nenhum lojista até que alguém retome. Os eventos continuam sendo aceitos e ficam em espera.
pause-all-sending = Pausar todos os envios
period = Período
replays-running = Reenvios em lote em andamento: { $number }
see-what-is-still-expired = Ver as expiradas
sending-behind-advice = Uma entrega está atrasada há { $wait }. Verifique se há um nó de envio em execução.
sending-is-behind = Os envios estão atrasados
no-node-sends = Nenhum nó consegue enviar
no-node-sends-advice = Há entregas aguardando. Inicie um nó que envie, ou leia o log dele.
time-to-first-attempt = Tempo até a 1ª tentativa
window-day = 24 horas
window-hour = Última hora
window-week = 7 dias

## Problems and notices

go-home = Ir para a página inicial
not-allowed = Sem permissão
not-found = Não encontrado
notice-deleted = O webhook foi excluído. O histórico permanece.
notice-failed-in-pause =
    { $count ->
        [1] O webhook foi retomado. { $count } entrega falhou durante a pausa e só será enviada se você a reenviar por esta lista.
       *[other] O webhook foi retomado. { $count } entregas falharam durante a pausa e só serão enviadas se você as reenviar por esta lista.
    }
notice-password-set = Sua senha foi definida. Entre com ela.
notice-removed = O usuário foi removido e desconectado.
notice-replayed = Reenviada. A nova tentativa aparece abaixo assim que terminar.
notice-resumed = Os envios foram retomados.
notice-revoked = Acesso revogado. A credencial não funciona mais.
notice-revoked-only-link = O link não funciona mais. A pessoa ainda pode entrar, com senha ou login único, até que você a remova.
notice-link-was-used = Nada foi revogado: o link já foi usado ou tinha expirado. Esta pessoa pode entrar. Se não deveria, remova-a aqui.
notice-retracted-count =
    { $count ->
        [1] { $count } evento foi anulado.
       *[other] { $count } eventos foram anulados.
    }
problem-support-only = O suporte pode reenviar, recuperar eventos e enviar um teste. Peça a um administrador que faça isto.
notice-saved = Salvo.
notice-stopped = Interrompido. O que já foi feito continua valendo.
notice-tested = Um evento de teste foi criado. Esta página o acompanha.
problem-cross-site = Este formulário veio de outro site, por isso nada foi alterado.
problem-dead-link-advice = Ele foi usado, substituído ou revogado, ou expirou. Peça um novo a um administrador.
problem-not-found-advice = Não há nada neste endereço. O item pode ter sido excluído ou ter passado do prazo de retenção.
problem-read-only = Um leitor pode ver, mas não alterar. Peça a um administrador.
problem-incomplete = O formulário não chegou inteiro. Volte e envie de novo.
problem-too-large = O formulário está grande demais. Volte e encurte o conteúdo.
problem-unavailable-advice = O problema é do nosso lado. Tente de novo em instantes.
that-did-not-work = Não deu certo
this-link-no-longer-works = Este link não funciona mais
unavailable-for-now = Indisponível no momento

## Webhooks

all = Todos
all-or-none = Todos ou nenhum
allow-insecure-hint = Só para testes: qualquer um no caminho pode ler os pagamentos.
allow-plain-http = Permitir http sem criptografia
certificate-expires = Validade do certificado
client-certificate = Certificado de cliente
client-certificate-hint = Para um servidor que exige TLS mútuo: o certificado em PEM, seguido da cadeia. Ele é apresentado apenas a este webhook. Se ficar vazio, nada muda.
client-key = Chave privada do certificado
client-key-hint = Em PEM, sem senha. Ela é guardada criptografada e não é exibida de novo.
custom-headers = Cabeçalhos personalizados
custom-headers-hint = Enviados em cada requisição. O valor é guardado criptografado e não é exibido de novo.
delete = Excluir
delete-webhook-question = Nada mais será enviado a esta URL, e as entregas pendentes falharão. Não é possível desfazer.
dialect = Dialeto
dialect-hint = O formato, a assinatura e as tentativas que o seu receptor espera. Não pode ser alterado depois.
edit-the-webhook = Editar o webhook
events = Eventos
failing-since = Falhando desde { $time }
its-requests-are-not-signed = As requisições não são assinadas
its-requests-are-not-authenticated = As requisições não são autenticadas
max-concurrency = Máximo de requisições simultâneas
max-concurrency-hint = Deixe em branco para que o ritmo acompanhe o que o receptor aguenta.
oauth2-and-client-certificate = OAuth 2 e certificado de cliente
oauth2-audience = Audience do OAuth 2 (opcional)
oauth2-audience-hint = A API a que o token se destina. O Auth0 a exige.
oauth2-resource = Resource do OAuth 2 (opcional)
oauth2-resource-hint = O mesmo, para um servidor que o pede com este nome.
oauth2-client-id = ID do cliente OAuth 2
oauth2-client-secret = Segredo do cliente OAuth 2
oauth2-client-secret-hint = Ele é guardado criptografado e não é exibido de novo. Se ficar vazio, o atual é mantido, a menos que a URL do token mude.
oauth2-scope = Escopo OAuth 2 (opcional)
ordered = Enviar em ordem
ordered-hint = Os eventos de um mesmo pagamento vão um por vez, do mais antigo ao mais novo. Um que esteja em novas tentativas segura os seguintes.
rate-limit = Máximo de requisições por segundo
rate-limit-hint = De 1 a 10.000, contando as novas tentativas. As outras entregas esperam. Deixe em branco para não limitar.
remove-client-certificate = Remover o certificado de cliente atual
token-url = URL do token
token-url-hint = Um token obtido aqui acompanha cada requisição. Para parar, esvazie todos os campos de OAuth 2.
more-options = Mais opções
name-of-header = Nome do cabeçalho { $number }
new-secret = Novo segredo
new-secret-advice = Seu receptor o usa para conferir a assinatura de cada requisição.
oldest-held = Maior espera
response-time = Tempo de resposta
no-endpoint-is-behind = Nenhum endpoint está atrasado
no-endpoint-is-behind-advice = Um endpoint aparece aqui quando uma entrega espera a vez por 30 segundos.
no-endpoint-is-failing = Nenhum endpoint está falhando
no-failing-endpoints-advice = Um endpoint aparece aqui da primeira falha até o próximo sucesso.
no-recent-deliveries-advice = Envie um evento de teste para conferir o receptor.
no-webhooks-advice-console = Abra uma conta para adicionar um. Os lojistas também podem adicionar os seus.
pause = Pausar
recent-deliveries = Entregas recentes
resume = Retomar
rotate-secret-question = O novo segredo passa a assinar na hora. O receptor pode recusar as requisições até recebê-lo.
secret = Segredo
secret-hint = Deixe em branco para gerar um segredo forte.
send-a-test-event = Enviar evento de teste
the-webhooks-secret = O segredo do webhook
unchanged = Sem alteração
unsigned-advice = Gere um novo segredo para assiná-las.
unauthenticated-advice = Elas não têm assinatura, certificado nem outra credencial, e quem souber a URL pode forjar uma. Dê ao webhook um certificado de cliente, OAuth 2 ou um cabeçalho secreto.
url-hint = Para onde os eventos são enviados, como em https://example.com/webhooks.
value = Valor
value-of-header = Valor do cabeçalho { $number }
webhook = Webhook
webhook-paused-advice = As entregas esperam por até { $limit } e são enviadas quando ele for retomado.

## States, reasons and roles

admin = Administrador
api-key = Chave de API
automatic = Automático
cancelled-by-an-operator = Cancelada por um operador
certificate-for-another-name = Certificado de outro domínio
client-certificate-refused = Certificado de cliente recusado
command-line = Linha de comando
connection-closed = Conexão encerrada
connection-refused = Conexão recusada
error-from-the-receiver = Erro do receptor
every-attempt-failed = Todas as tentativas falharam
expired-certificate = Certificado expirado
fault-on-the-senders-side = Falha do remetente
healthy = Saudável
inactive = Inativa
interrupted = Interrompida
no-oauth2-token = Sem token OAuth 2
not-an-http-answer = Resposta não é HTTP
not-tried-yet = Sem tentativas
pending = Pendente
private-address = Endereço privado
publisher = Publicador
reason-attempts-exhausted-advice = Não haverá outras. Depois de corrigir o receptor, reenvie.
reason-cancelled-advice = Nenhuma nova tentativa começa, a menos que um administrador do remetente a reenvie. Uma que já estava em curso ainda pode chegar e, nesse caso, aparece abaixo.
reason-endpoint-gone-advice = O receptor respondeu que esta URL deixou de existir, e o webhook foi pausado, a menos que ela fosse a URL de uma cobrança. Retome-o e depois reenvie.
reason-endpoint-unavailable-advice = Ela esperou { $limit }, sem nenhum sucesso do webhook. Quando ele voltar a funcionar, reenvie.
reason-expiry-guard-advice = Um atraso do remetente impediu que a primeira tentativa começasse a tempo. Reenvie para mandá-la agora.
reason-webhook-deleted-advice = Ela não tem mais destino, por isso não pode ser reenviada. Outro webhook pode receber o evento: abra-o e escolha Recuperar eventos.
redirected = Redirecionamento
firewall-challenge = Barrada por um firewall
stopped = Interrompido
the-endpoint-is-gone = O endpoint não existe mais
the-endpoint-stayed-unavailable = O endpoint ficou indisponível
the-webhook-was-deleted = O webhook foi excluído
timed-out = Tempo esgotado
tls-failed = Falha de TLS
too-late-to-send = Tarde demais para enviar
too-many-passwords = Muitas senhas incorretas. Tente de novo em 15 minutos.
unknown-host-name = Host desconhecido
unreachable = Inacessível
untrusted-certificate = Certificado não confiável
user = Usuário
support = Suporte
dashboard = Painel
cancelled = Cancelada
account-inactive = Conta inativa
viewer = Leitor
webhook-unreadable = Não é possível ler este webhook
webhook-unreadable-advice = Não é possível ler seus segredos ou seu dialeto. As entregas aguardam. Se isso persistir, exclua-o e cadastre-o de novo.
wrong-password = Senha incorreta.

## Dialetos e tipos de evento
added-here = Adicionado aqui
built-in = Embutido
dialects = Dialetos
dialects-intro = Os formatos em que os webhooks são enviados. Adicione os seus com os comandos pixhook dialect add e pixhook event-type add.
event-types = Tipos de evento
meaning = Significado
merchants-may-choose-it = Lojistas podem escolher
origin = Origem
pix-key = Chave PIX
pix-key-hint = Só para bacen.pix: a chave cujos pagamentos este webhook recebe. Marque um evento, e crie outro webhook para cada um dos demais.
reason-bad-template-advice = O formato do remetente não conseguiu escrever esta requisição, e nada foi enviado. Quando o remetente o corrigir, reenvie a entrega.
request-not-written = Não foi possível escrever a requisição
version = Versão
yes-the-default = Sim, e é o padrão

## What an action reaches, and what came of it

a-bulk-replay-is-running = Um reenvio em lote está em andamento
all-accounts = Todas as contas
all-not-delivered = Não entregues
by-the-merchant = Iniciado pelo lojista
cancel-question = A entrega falha como cancelada, e só um administrador pode reenviá-la.
cancel-the-delivery = Cancelar a entrega
cancel-ticked = Cancelar as marcadas
cancel-ticked-question = As que estão pendentes falham como canceladas, e só um administrador pode reenviá-las.
cancelled-but-arrived = Cancelada, mas já tinha chegado
cancelled-but-arrived-advice = O receptor aceitou uma requisição que saiu antes do cancelamento. Se o evento é falso, o lojista precisa ser avisado para desconsiderá-lo.
cancelled-deliveries = Canceladas
stopped-cancellation-advice = Foi interrompido no meio do caminho. O que foi feito continua feito, e o restante está sendo enviado.
delivery-count =
    { $count ->
        [1] { $count } entrega
       *[other] { $count } entregas
    }
filter-changed = O filtro foi alterado depois da contagem, então nada foi feito. Confira a nova contagem e aperte o botão de novo.
held = Em espera
held-by-pause-advice = Nada é enviado enquanto isso durar.
in-flight-advice = Uma requisição que já saiu não pode ser chamada de volta. Se alguma chegou e o evento é falso, avise o lojista.
in-flight-count =
    { $count ->
        [1] { $count } entrega estava sendo enviada quando foi cancelada
       *[other] { $count } entregas estavam sendo enviadas quando foram canceladas
    }
no-delivery-advice-chave = Nenhum webhook o assinava quando ele foi aceito. Um evento bacen.pix também precisa de um txid e de um webhook para a sua chave PIX.
no-such-account = Não existe conta com este ID.
notice-cancelled-count =
    { $count ->
        [1] { $count } entrega foi cancelada.
       *[other] { $count } entregas foram canceladas.
    }
notice-not-cancelled =
    { $count ->
        [1] { $count } não estava pendente e continua como está.
       *[other] { $count } não estavam pendentes e continuam como estão.
    }
notice-not-replayed =
    { $count ->
        [1] { $count } ficou de fora: foi cancelada, anulada ou apagada, ou seu webhook foi excluído.
       *[other] { $count } ficaram de fora: foram canceladas, anuladas ou apagadas, ou seus webhooks foram excluídos.
    }
notice-nothing-ticked = Nada foi feito. Marque antes uma ou mais entregas.
notice-replayed-count =
    { $count ->
        [1] { $count } entrega está na fila para ser reenviada.
       *[other] { $count } entregas estão na fila para serem reenviadas.
    }
pending-again-advice = Um reenvio as pôs na fila depois que o cancelamento passou. Quando nenhum reenvio estiver em andamento, cancele de novo.
pending-again-count =
    { $count ->
        [1] { $count } entrega deste filtro está pendente
       *[other] { $count } entregas deste filtro estão pendentes
    }
waiting-count =
    { $count ->
        [1] { $count } aguarda, e ainda não vai chegar.
       *[other] { $count } aguardam, e ainda não vão chegar.
    }
waiting-for-turn-count =
    { $count ->
        [1] { $count } ainda não foi enviada. Ela aguarda a vez em um endpoint ocupado ou limitado, e sua linha diz por quê.
       *[other] { $count } ainda não foram enviadas. Elas aguardam a vez em um endpoint ocupado ou limitado, e cada linha diz por quê.
    }
left-out-in-flight =
    { $count ->
        [1] { $count } está sendo enviada agora, e fica de fora.
       *[other] { $count } estão sendo enviadas agora, e ficam de fora.
    }
event-count =
    { $count ->
        [1] { $count } evento
       *[other] { $count } eventos
    }
none-pending-count =
    { $count ->
        [1] { $count } deles não tem entrega pendente
       *[other] { $count } deles não têm entrega pendente
    }
none-pending-advice = Uma anulação pega todos os eventos deste filtro, e não só os de uma lista de entregas pendentes. Se alguns são verdadeiros, restrinja o filtro ou marque os falsos em uma lista.
newer-count =
    { $count ->
        [1] { $count } entrega mais nova corresponde ao filtro e aguarda envio
       *[other] { $count } entregas mais novas correspondem ao filtro e aguardam envio
    }
newer-advice = Um cancelamento só pega o que foi publicado antes da contagem. Se estas também são falsas, pare quem as publica e cancele de novo.
cancel-the-newer = Cancelar as mais novas…
resume-intro = O envio continua pausado. Retomá-lo enviaria entregas que vieram depois de um cancelamento e correspondem a ele, além das que ainda vierem.
resume-and-send = Retomar e enviá-las
retract-ticked = Anular o que foi marcado…
retract-the-event = Anular o evento…
retract-reaches-all = Estas são todas as entregas desses eventos. As pendentes serão canceladas. Avise o lojista de qualquer uma que já tenha chegado.
tick-event = Marcar o evento { $id }
see-the-job = Ver a tarefa
all-queued = Tudo na fila
portal-link = Link do portal
their-invitations = Operadores cujos links essa pessoa criou
more-match-now = Agora há mais resultados do que o botão dizia, então nada foi feito. Confira a nova contagem e aperte o botão de novo.
retracted-already-count =
    { $count ->
        [1] Mais { $count } já está anulado.
       *[other] Mais { $count } já estão anulados.
    }
previous-page = Página anterior
replay-may-refill = Ele pode pôr mais destas entregas na fila. Se ele as abrange, pare-o e depois cancele.
replay-ticked = Reenviar as marcadas
tick-delivery = Marcar a entrega { $id }

## Pages that refresh themselves

cannot-refresh = Esta página não consegue se atualizar
cannot-refresh-detail = O serviço ou a sua conexão caiu. Ela mostra a situação de { $time } e continua tentando.
failing-and-paused = Pausados com falha
none-is-paused-and-failing = Nenhum endpoint com falha está pausado
overview-period = O que foi aceito desde { $time }, na situação atual.
paused-failing-advice = Uma resposta 410 pausa o endpoint. As entregas esperam até que alguém o retome.
paused-failing-count =
    { $count ->
        [1] { $count } endpoint está pausado após falhar
       *[other] { $count } endpoints estão pausados após falhar
    }
see-them = Ver quais
url-not-tried = Esta URL ainda não foi testada
url-not-tried-advice = Os resultados abaixo são da URL anterior. Envie um evento de teste para conferir esta.

## Forms, and who made what

alert-emails = E-mails para alertas
alert-emails-hint = Até cinco, separados por vírgula. Se houver um servidor de e-mail configurado, eles são avisados quando um webhook falha seguidamente, é pausado por um 410 ou se recupera.
changed-but-not-shown = alterado (o registro não guarda o valor)
choose-an-event = Escolha pelo menos um evento.
edit-conflict = Nada foi salvo: outra pessoa alterou “{ $field }” enquanto este formulário estava aberto, e o valor agora é “{ $value }”. Salve de novo para substituí-lo pelo seu.
form-of-another-account = Esta página é de uma conta diferente daquela em que você está agora. Nada foi alterado.
empty-or-off = vazio ou desligado
draft-lacks-secrets = O que você digitou está de volta, mas nenhum segredo foi guardado. Digite de novo os campos marcados.
last-used = Último uso
link-pending = Um link de senha vale até { $time }
made-by = criado por { $name }
metrics = Métricas
network-question = { $typed } liberaria toda a rede { $network }. Você quis dizer essa rede ou só { $address }? Digite a opção certa.
no-answer-yet = Ainda sem resposta
no-use-on-record = Nenhum registrado
nothing-changed = Nada mudou
problem-unanswered-advice = Este formulário já foi enviado e pode ter surtido efeito. Confira antes de preenchê-lo de novo.
revoke-the-link = Revogar o link
secret-ends-in = O segredo termina em

## Signing in with no password

passwords-are-off = Este console não aceita senhas. Use o login único.
problem-dead-hand-off-advice = Ele vale uma vez, por 5 minutos. Abra o portal de novo pelo painel do seu provedor.
sign-in-ended = A sua sessão expirou ou foi encerrada.
sign-in-too-old = Para confirmar que é você, entre de novo do mesmo jeito que antes e faça isto em até 5 minutos.
sign-on-declined = O seu provedor de identidade não autorizou a entrada. Tente de novo, ou peça ao administrador dele acesso a este aplicativo.
sign-on-email-hint = A pessoa entra pelo login único, que deve informar este endereço.
sign-on-failed = O login único falhou. Tente de novo. Se falhar outra vez, a causa está no log do serviço.
sign-on-not-begun-here = Este login não começou neste navegador ou já foi usado. Comece de novo.
sign-on-unknown = { $email } não é um operador aqui. Peça a um administrador que convide esse endereço.
sign-on-unverified = O seu provedor de identidade não verificou { $email }. Verifique o endereço lá e tente de novo.
form-was-not-saved = O formulário que você enviou não foi salvo.
sign-in-to-go-back = Entre para voltar à sua página.
open-from-dashboard = Você veio do painel do seu provedor. Abra o portal por lá de novo.
go-back-to = Voltar para { $host }
use-a-password = Usar uma senha
console-is-for-operators = A senha está certa, mas o console é só para operadores. Você entra pelo portal.
sent-from-console = A senha está certa, mas o console é só para operadores. Você entra aqui, no portal.
go-to-the-portal = Ir para o portal
sign-on-refused = Você não entrou
use-another-account = Usar outra conta
start-again = Começar de novo
sign-on-no-address = O seu provedor de identidade não informou um e-mail. Peça ao administrador dele que cadastre um na sua conta e libere a claim email.
sign-on-not-vouched-for = O seu provedor de identidade não diz se { $email } foi verificado. Peça ao administrador dele que libere a claim email_verified, ou xms_edov no Microsoft Entra ID.
use-single-sign-on = Usar o login único
