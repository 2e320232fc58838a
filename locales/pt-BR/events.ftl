### What each type of event means.

## Owem and Standard Webhooks

event-charge-created = Uma cobrança foi criada
event-charge-paid = Um pagamento PIX foi recebido
event-charge-expired = Uma cobrança expirou sem pagamento
event-charge-cancelled = Uma cobrança foi cancelada
event-payout-queued = Um envio aguarda na fila
event-payout-processing = Um envio está em andamento
event-payout-confirmed = Um envio foi liquidado
event-payout-failed = Um envio foi rejeitado
event-payout-returned = Um envio foi devolvido
event-refund-requested = Uma devolução foi solicitada
event-refund-completed = Uma devolução foi concluída
event-return-received = Uma devolução PIX foi recebida
event-infraction-created = Um pagamento foi contestado
event-infraction-resolved = Uma contestação foi encerrada
event-infraction-defense-submitted = Uma defesa foi enviada
event-test = Um teste, enviado a pedido

## FyPay

event-cash-in = Um PIX foi recebido
event-cash-out = Um PIX foi enviado
event-cash-in-reversal = Um PIX recebido foi devolvido
event-cash-out-reversal = Um PIX enviado foi devolvido
event-med-created = Um pedido de devolução (MED) foi aberto
event-med-accepted = Um pedido de devolução (MED) foi aceito
event-med-rejected = Um pedido de devolução (MED) foi rejeitado

## Do Banco Central
event-bacen-pix = Um Pix com txid chegou à chave, ou uma devolução dele terminou
event-bacen-rec = Uma recorrência do Pix Automático mudou
event-bacen-cobr = Uma cobrança recorrente do Pix Automático mudou
